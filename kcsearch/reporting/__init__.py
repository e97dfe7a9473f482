"""Pictures of cases and the HTML report."""
