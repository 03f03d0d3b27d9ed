#include <fmt/chrono.h>

#include <algorithm>

#include "model/clean_text.hpp"
#include "runs/export/exports.hpp"
#include "runs/export/gate_status.hpp"

namespace tickproof {
namespace {

struct TestCase {
    std::string_view group;
    std::string name;
    GateStatus status;
    std::string_view type;  // the result, fault, verdict or outcome
    std::string message;
    std::vector<std::string> notes;
};

// Fit for both attributes and content. A parser would turn bare line ends in an attribute into spaces.
std::string xml_text(std::string_view text) {
    constexpr std::string_view special = "&<>\"\t\n\r";
    std::string escaped;
    for (const char letter : clean_text(text)) {
        if (special.find(letter) == std::string_view::npos) {
            escaped += letter;
        } else {
            escaped += fmt::format("&#{};", int{letter});
        }
    }
    return escaped;
}

std::string case_name(const std::string& id, const std::string& subject) {
    return subject.empty() ? id : fmt::format("{} [{}]", id, subject);
}

// The first is the result itself, so that one which no single finding explains still shows.
std::vector<TestCase> test_cases(const Judgement& judgement) {
    std::vector<TestCase> cases{{"result", "result", status_of(judgement.result), name_of(judgement.result),
                                 judgement.headline, judgement.notices}};
    for (const Change& change : judgement.changes) {
        cases.push_back({"changes",
                         case_name(change.id, change.subject),
                         status_of(change),
                         change.fault ? name_of(*change.fault) : name_of(change.outcome),
                         change.summary,
                         {change.remedy, change.reproduce, change.readings}});
        if (!change.waiver.empty()) {
            cases.back().message += " Waiver: " + change.waiver;
        }
    }
    const std::vector<GateStatus> statuses = finding_statuses(judgement);
    for (std::size_t index = 0; index < statuses.size(); ++index) {
        const Finding& finding = judgement.findings[index];
        cases.push_back({"findings",
                         case_name(finding.id, finding.subject),
                         statuses[index],
                         finding.fault ? name_of(*finding.fault) : name_of(finding.verdict),
                         finding.summary,
                         {finding.remedy}});
        if (!finding.waiver.empty()) {
            cases.back().message += " Waiver: " + finding.waiver;
        }
    }
    return cases;
}

std::string_view junit_element(GateStatus status) {
    constexpr std::array elements{"system-out", "failure", "error", "skipped", "skipped", "skipped"};
    return elements.at(static_cast<std::size_t>(status));
}

std::string case_xml(const TestCase& test, const std::string& suite) {
    std::string message = fmt::format("{}: {}", test.type, test.message);
    if (test.status == GateStatus::known || test.status == GateStatus::waived) {
        message = fmt::format("{} {}", name_of(test.status), message);
    }
    std::string content = message;
    for (const std::string& note : test.notes) {
        content += note.empty() ? "" : "\n" + note;
    }
    const std::string_view element = junit_element(test.status);
    std::string attributes;
    if (test.status != GateStatus::passed) {
        attributes = fmt::format(R"( message="{}")", xml_text(message));
    }
    if (element == "failure" || element == "error") {
        attributes += fmt::format(R"( type="{}")", test.type);
    }
    return fmt::format(
        "    <testcase classname=\"{0}.{1}\" name=\"{2}\">\n      <{3}{4}>{5}</{3}>\n    </testcase>\n",
        suite, test.group, xml_text(test.name), element, attributes, xml_text(content));
}

// CI servers merge cases of the same class and name, so the class carries the labels.
std::string suite_name(const Labels& labels) {
    std::string name = "tickproof";
    for (const auto& [label, value] : labels) {
        name += value.empty() ? "" : " " + value;
    }
    return xml_text(name);
}

std::string suite_xml(const LabelledJudgement& run) {
    const std::vector<TestCase> cases = test_cases(run.judgement);
    const auto count = [&](std::string_view element) {
        return std::ranges::count_if(
            cases, [&](const TestCase& test) { return junit_element(test.status) == element; });
    };
    const std::string name = suite_name(run.labels);
    std::string xml =
        fmt::format(R"(  <testsuite name="{}" tests="{}" failures="{}" errors="{}" skipped="{}")", name,
                    cases.size(), count("failure"), count("error"), count("skipped"));
    if (run.started) {
        xml += fmt::format(R"( timestamp="{:%Y-%m-%dT%H:%M:%S}")", fmt::gmtime(*run.started));
    }
    xml += ">\n    <properties>\n";
    for (const auto& [label, value] : run.labels) {
        xml += fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", label, xml_text(value));
    }
    xml += "    </properties>\n";
    for (const TestCase& test : cases) {
        xml += case_xml(test, name);
    }
    return xml + "  </testsuite>\n";
}

}  // namespace

std::string junit_text(std::span<const LabelledJudgement> runs) {
    std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tickproof\">\n";
    for (const LabelledJudgement& run : runs) {
        xml += suite_xml(run);
    }
    return xml + "</testsuites>\n";
}

}  // namespace tickproof
