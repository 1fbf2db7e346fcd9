"""What people read and use: the reports and the review page."""
