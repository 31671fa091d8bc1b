from tests.store.stores import engine, new_store, spare_databases, store, taught

__all__ = ["engine", "new_store", "spare_databases", "store", "taught"]
