"""(α,γ) clusterability, after Daniely, Linial and Saks."""
