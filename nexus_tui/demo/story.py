"""What the demo project is about: a small shop that is rewriting its sign-in."""

from typing import NamedTuple


class Question(NamedTuple):
    title: str
    positions: dict[str, str]
    decision: str | None = None


class Job(NamedTuple):
    title: str
    needs: tuple[int, ...]
    owner: str
    acceptance: str
    issue: int | None = None


class Story(NamedTuple):
    topic: str
    research: str
    questions: tuple[Question, ...]
    jobs: tuple[Job, ...]


EARLIER = (
    Story(
        "Faster product search",
        "The slowest tenth of searches takes over two seconds, all of it in one unindexed LIKE.",
        (
            Question(
                "Postgres full text or a search server?",
                {"architect": "Postgres: 40,000 products do not justify a second store."},
                "Postgres full text with a GIN index. Look again at 500,000 products.",
            ),
        ),
        (
            Job("Add the search index", (), "engineer", "The migration runs on a copy of production.", 1),
            Job("Rank by title, then text", (1,), "engineer", "An exact title comes first.", 1),
            Job("Measure search latency", (1,), "tester", "95% of searches take under 200 ms."),
            Job("Switch the search page over", (2, 3), "engineer", "The old query is gone."),
        ),
    ),
    Story(
        "결제 화면 한국어 지원",
        "주문의 18%가 한국에서 들어오지만 결제 화면은 영어로만 제공된다.",
        (
            Question(
                "원화 금액은 어떻게 저장할까?",
                {"architect": "최소 단위의 정수와 통화 코드를 함께 저장한다."},
                "정수와 통화 코드로 저장하고, 표시할 때만 형식을 입힌다.",
            ),
        ),
        (
            Job("결제 문구 번역", (), "writer", "모든 문구에 번역이 있다."),
            Job("원화 표시 형식 추가", (), "engineer", "12000은 ₩12,000으로 보인다.", 1),
            Job("결제 흐름 점검", (1, 2), "tester", "한국어로 주문을 끝까지 마칠 수 있다."),
        ),
    ),
)

CURRENT = Story(
    "Rewrite sign-in",
    "Sessions live in one table that every request locks. Two clients sign in: the web shop and the "
    "warehouse CLI. About 3,000 accounts still have SHA-1 password hashes.",
    (
        Question(
            "Which hash for new passwords?",
            {"architect": "Argon2id, and rehash old passwords at the next sign-in."},
            "Argon2id. Old hashes are upgraded when their owner signs in.",
        ),
        Question(
            "Keep tokens in a cookie or a header?",
            {
                "architect": "Cookie: HttpOnly keeps the token from scripts.",
                "engineer": "Header: the warehouse CLI has no cookie jar.",
            },
        ),
        Question(
            "How long does a session last?",
            {
                "architect": "15 minutes, renewed by a 30-day refresh token.",
                "designer": "Nobody may be signed out in the middle of checkout.",
            },
        ),
    ),
    (
        Job("Map the current sign-in flow", (), "researcher", "Every entry point is listed."),
        Job("Hash passwords with Argon2id", (1,), "engineer", "A SHA-1 hash is upgraded at sign-in.", 1),
        Job("Add the token store", (1,), "engineer", "Reading a token takes no table lock."),
        Job("Rate-limit failed sign-ins", (1,), "security", "The sixth failure in a minute is refused."),
        Job("Issue and verify tokens", (3,), "engineer", "A changed or expired token is refused.", 2),
        Job("Migrate old sessions", (2, 3), "engineer", "Nobody is signed out by the release."),
        Job("Sign in from the CLI", (5,), "engineer", "The CLI signs in without a browser.", 2),
        Job("Renew expiring tokens", (5,), "engineer", "Checkout survives an expiry.", 3),
        Job("Test sign-in end to end", (4, 6, 7, 8), "tester", "Both clients pass against staging."),
        Job("Release behind a flag", (9,), "lead", "The flag can be turned off without a deploy."),
        Job("Write upgrade notes", (), "writer", "Support can answer the five likeliest questions."),
    ),
)

NEXT = Story(
    "Send receipts by e-mail",
    "Support sends about 40 receipts a week by hand.",
    (
        Question(
            "Attach a PDF or link to one?",
            {
                "designer": "Attach it: accountants forward these.",
                "security": "Link: a PDF holds the address.",
            },
        ),
    ),
    (
        Job("Design the receipt", (), "designer", "It fits one page."),
        Job("Queue mail after payment", (), "engineer", "A failed send is tried again."),
        Job("Render the receipt", (1,), "engineer", "Totals match the order.", 1),
        Job("Test with three mail clients", (2, 3), "tester", "It is readable in all three."),
    ),
)

FINDINGS = """\
# Sign-in today

Three entry points share `sessions`, and each request **locks its row**.

| Entry point | Share of sign-ins |
|---|---|
| Web shop | 91% |
| Warehouse CLI | 8% |
| Admin pages | 1% |

## Risks
- About 3,000 accounts still have SHA-1 hashes.
- The CLI keeps its password in a plain file.
"""

PROJECT = {
    "name": "Safer sign-in",
    "outcome": "No request locks the session table, and no password is stored as SHA-1.",
    "successCriteria": ["Nobody is signed out by the release", "Both clients pass against staging"],
}
MILESTONES = (("Tokens behind a flag", "active"), ("Remove the old sessions", "planned"))
LATER = {"Drop the sessions table": ("No query names it any more.",)}
UPDATE = {
    "health": "at_risk",
    "summary": "Hashing is done; tokens wait for two decisions.",
    "risks": ["The warehouse CLI is released only monthly"],
}
NOTE = (
    "# Call with the warehouse\n\nTheir scanners stay signed in for **whole shifts**, and have no browser.\n"
)
AUTOMATION = {
    "name": "Audit dependencies",
    "trigger": {"kind": "schedule", "schedule": {"kind": "cron", "expr": "0 9 * * 1"}},
    "action": {"kind": "agent", "instruction": "List dependencies with known vulnerabilities."},
}
