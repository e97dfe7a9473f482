"""An audit as JUnit XML, which CI services show as a list of tests."""

from xml.etree import ElementTree

from kcsearch.auditor.findings import VERDICTS, Audit


def junit_xml(audit: Audit) -> str:
    """A test case for each finding, for each rate that fell, and for each group of examples that passed.

    A finding that does not fail the audit is a skipped test, with the reason.
    """
    suite = ElementTree.Element("testsuite", name=f"kcsearch audit {_printable(audit.target)}")

    def add(name: str, result: str | None = None, message: str = "", text: str | None = None) -> None:
        case = ElementTree.SubElement(suite, "testcase", classname="kcsearch.audit", name=name)
        if result:
            ElementTree.SubElement(case, result, message=_printable(message)).text = text

    for verdict in VERDICTS:
        for finding in getattr(audit, verdict):
            message = finding.fault.message
            if verdict != "broken":
                add(finding.id, "skipped", f"{verdict}: {message} ({finding.reason})")
            elif audit.regressions is None or finding.check in audit.regressions:
                add(finding.id, "failure", message, finding.test)
            else:
                add(finding.id, "skipped", f"in the baseline: {message}")
    for name in audit.regressions or []:
        if name.startswith("optimum:"):
            add(name, "failure", "it finds the optimum less often than in the baseline")
    for name in audit.passed_groups:
        add(name)
    suite.set("tests", str(len(suite)))
    suite.set("failures", str(len(suite.findall("testcase/failure"))))
    suite.set("skipped", str(len(suite.findall("testcase/skipped"))))
    suite.set("errors", "0")
    ElementTree.SubElement(suite, "system-out").text = "\n".join(map(_printable, audit.notes))
    suites = ElementTree.Element("testsuites")
    suites.append(suite)
    ElementTree.indent(suites)
    return ElementTree.tostring(suites, encoding="us-ascii", xml_declaration=True).decode() + "\n"


def _printable(text: str) -> str:
    """XML has no way to hold a control character."""
    return "".join(character if character.isprintable() else " " for character in text)
