"""The load: Locust in processes of its own, and the ledger of its requests. `run.LoadRun` is the way in."""
