"""The local cluster's dashboard. It has no password, so it answers only under a path that is secret."""

import secrets
from typing import Any

from distributed import Scheduler
from tornado.routing import PathMatches, Rule, RuleRouter

SETTINGS = {
    # These only show things. Dask's others relay requests to workers, or retire them.
    "distributed.scheduler.http.routes": [
        "distributed.http.scheduler.info",
        "distributed.http.scheduler.json",
        "distributed.http.statics",
    ],
    "distributed.worker.http.routes": [],
}


class PrivateScheduler(Scheduler):
    """A scheduler whose pages all lie under ``/<secret>/``."""

    def __init__(self, **options: Any) -> None:
        self.secret = secrets.token_hex(16)
        super().__init__(http_prefix=f"/{self.secret}", **options)

    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        super().start_http_server(*args, **kwargs)
        # Dask would give the prefix away, by redirecting / to it and by listing it in /sitemap.json.
        only_secret = Rule(PathMatches(f"/{self.secret}/.*"), self.http_application)
        self.http_server.request_callback = RuleRouter([only_secret])
