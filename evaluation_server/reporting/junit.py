"""The gate's checks as JUnit XML."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evaluation_server.domain.gate import Check, Result

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ELEMENTS = {Result.PASSED: "system-out", Result.FAILED: "failure", Result.UNDECIDED: "error"}


def as_junit(checks: Sequence[Check]) -> str:
    results = [check.result for check in checks]
    counts = {
        "tests": str(len(results)),
        "failures": str(results.count(Result.FAILED)),
        "errors": str(results.count(Result.UNDECIDED)),
    }
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name="ragmeter gate")
    for check in checks:
        name = f"{check.rule} {check.metric}={check.limit:g}"
        case = SubElement(suite, "testcase", classname="ragmeter.gate", name=name)
        detail = SubElement(case, _ELEMENTS[check.result])
        detail.text = check.message
        if check.result is not Result.PASSED:
            detail.set("message", check.message)
    indent(root)
    return _NOT_XML.sub("\ufffd", tostring(root, "unicode")) + "\n"
