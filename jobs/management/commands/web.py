from jobs.management.serving import Serving


class Command(Serving):
    help = "Serves the dashboard, as one of several processes. `mirror` keeps its database up to date."
    name = "web"
    mirrors = False
