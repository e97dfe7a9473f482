"""Makes the certificates that `kcsearch.checker` checks. Nothing here is trusted: the checker has the last word."""

from kcsearch.proof.certificates.claims import case_certificate, certified_sides, certify_optimum
from kcsearch.proof.certificates.trials import Meter, Refuted

__all__ = ["Meter", "Refuted", "case_certificate", "certified_sides", "certify_optimum"]
