from jobs.management.serving import Serving


class Command(Serving):
    help = "Mirrors clusters and runs the controllers, or stands by while another process does."
    name = "mirror"
    serves_pages = False
