"""`work.db` itself: the connection, the schema, transactions and the stored records."""
