"""The settings in force, each with where it came from."""

from nexus_tui.core.base.config.effective import Setting, effective_settings
from nexus_tui.core.base.config.settings import SECTIONS
from nexus_tui.core.base.disk.places import Place
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.pages import Page, field, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import StaticPage
from nexus_tui.tui.subjects.setup import AgentSetup, CheckSetup, JudgeSetup, SetupSubject
from nexus_tui.tui.views.list.base import View, finding_row
from nexus_tui.tui.views.list.rows import Parts, Row, group, heading


class SettingsView(View):
    def rows(self, scene: Scene) -> Parts:
        config, file = scene.snapshot.config, scene.snapshot.home.config_file
        settings = list(effective_settings(config))
        agents = [AgentSetup(name) for name in config.agents] or [AgentSetup()]
        rows = group(
            "SET UP", [_setup_row(scene, each) for each in (*agents, JudgeSetup(), CheckSetup())], ""
        )
        for name, about in SECTIONS.items():
            paras = (text(about), *field("File", str(file)), *field("Data", str(scene.snapshot.home.data)))
            subject = StaticPage(f"settings:{name}", Page(f"Settings: {name}", paras=paras), at=Place(file))
            rows += [
                heading("SETTINGS" if name == "overview" else name.upper()),
                Row(line(dim(about)), (), subject),
            ]
            rows += [_row(scene, each) for each in settings if each.path[0] == name]
            if name == "overview":
                rows += group(
                    "MISTAKES", [finding_row(each) for each in (*config.findings, *scene.keys.findings)]
                )
        return rows


def _setup_row(scene: Scene, subject: SetupSubject) -> Row:
    summary = subject.summary(scene)
    mark = Span("✓", "good") if summary else dim("-")
    return Row(
        line(mark, f" {subject.title:<6} ", Span(summary, "strong") if summary else dim("none")), (), subject
    )


def _row(scene: Scene, setting: Setting) -> Row:
    name, file = ".".join(setting.path[1:]), scene.snapshot.home.config_file
    source = f"{file}:{setting.line}" if setting.line else setting.source
    paras = (text(Span(setting.value, "strong")), *field("From", source), *field("Takes", setting.wanted))
    subject = StaticPage(
        setting.path, Page(".".join(setting.path), paras=paras), at=Place(file, setting.line)
    )
    chosen = setting.source != "default"
    return Row(
        line(f"{name} ", Span(setting.value, "strong" if chosen else "")), line(dim(setting.source)), subject
    )
