"""A live page that `?cluster=` narrows, notices included."""

from dashboard.pages.live_page import LivePage, Snapshot


class ByCluster(LivePage):
    def snapshot(self) -> Snapshot:
        self.access = self.access.only(self.query.get("cluster", "").strip())
        return super().snapshot()
