"""The local cluster's dashboard. It has no password, so it answers only under a path that is secret."""

import secrets
from typing import Any

from distributed import Scheduler
from tornado.routing import PathMatches, Router, Rule, RuleRouter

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
        super().__init__(http_prefix=f"/{self.secret}", dashboard=False, **options)

    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        super().start_http_server(*args, **kwargs)
        # Dask would give the prefix away, by redirecting / to it and by listing it in /sitemap.json.
        only_secret = Rule(PathMatches(f"/{self.secret}/.*"), _Pages(self))
        self.http_server.request_callback = RuleRouter([only_secret])


class _Pages(Router):
    """The scheduler's pages. Its plots are set up at the first visit, since Bokeh is slow to import."""

    def __init__(self, scheduler: PrivateScheduler) -> None:
        self._scheduler, self._has_plots = scheduler, False

    def find_handler(self, request: Any, **kwargs: Any) -> Any:
        scheduler = self._scheduler
        if not self._has_plots:
            from distributed.dashboard.scheduler import connect

            connect(scheduler.http_application, scheduler.http_server, scheduler, f"/{scheduler.secret}")
            self._has_plots = True
        return scheduler.http_application.find_handler(request, **kwargs)
