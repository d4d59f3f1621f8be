"""Reading: the filters, paging and derived views that pages, the admin and REST share."""
