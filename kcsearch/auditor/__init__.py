"""The audit: it runs the checks of `fixtures.contract` on another k-means, then shrinks and reports what fails."""
