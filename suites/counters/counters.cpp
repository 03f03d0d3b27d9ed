// Which counters read the known answer, and why do the others vary?
#include "counters.hpp"

#include <algorithm>
#include <iterator>
#include <map>

namespace tickproof::suites::counters {
namespace {

// Round 0 tries every event, so that round 1 spends nothing on those that the machine lacks.
Jobs plan_probes(const Planning& planning) {
    workload::CounterProbe probe;
    Job job{.own_process = true};
    if (planning.round == 0) {
        job.name = "probe";
        job.timing.blocks = 0;
        for (const std::vector<std::string>& events : {scope_events(), planning.readings.named_events()}) {
            probe.events.insert(events.begin(), events.end());
        }
    } else {
        job.name = "read_cost";
        job.processes = processes;
    }
    for (const KnownAnswer& answer : known_answers()) {
        if (planning.round == 0 ||
            (planning.round == 1 && probe_of(planning.readings, answer.event).opened)) {
            probe.events.insert(answer.event);
        }
    }
    job.workload = probe;
    return probe.events.empty() ? Jobs{} : Jobs{job};
}

Jobs plan(const Planning& planning) {
    Jobs jobs;
    for (const auto part : {plan_probes, plan_grades, plan_scopes, plan_causes, gpu_jobs}) {
        std::ranges::move(part(planning), std::back_inserter(jobs));
    }
    return jobs;
}

Finding sum_up(const std::vector<Graded>& counters) {
    std::map<CountGrade, std::int64_t> tally;
    for (const Graded& graded : counters) {
        ++tally[graded.count.grade];
    }
    const std::int64_t absent = tally[CountGrade::not_measured];
    const std::int64_t measured = std::ssize(counters) - absent;
    if (measured == 0) {
        const Finding& simplest = std::ranges::find(counters, "page-faults", &Graded::name)->finding;
        return kinds::grades.not_measured(simplest.summary, simplest.remedy);
    }
    std::vector<std::string> parts;
    for (const auto& [grade, count] : tally) {
        if (grade != CountGrade::not_measured) {
            parts.push_back(fmt::format("{} {}", count, name_of(grade)));
        }
    }
    std::vector<std::string> exact;
    for (const Graded& graded : counters) {
        if (graded.count.grade == CountGrade::exact) {
            exact.push_back(graded.name);
        }
    }
    const std::string conclusion = fmt::format("Of {} tested on known work: {}",
                                               show_count(measured, "host counter"), fmt::join(parts, ", "));
    Finding finding = kinds::grades.finding(
        {.verdict = tally[CountGrade::exact] == measured ? Grade::trusted : Grade::limited,
         .value = static_cast<double>(tally[CountGrade::exact]),
         .summary =
             conclusion +
             (absent > 0 ? fmt::format("; {} more of the host's could not be measured.", absent) : ".") +
             (exact.empty() ? "" : fmt::format(" Exact: {}.", fmt::join(exact, ", "))),
         .figures = draw_grades(counters, conclusion)});
    if (tally[CountGrade::wrong] > 0) {
        finding.verdict = Grade::untrusted;
    }
    if (finding.verdict != Grade::trusted) {
        finding.remedy =
            "Look up a counter's grade, and the least work that it counts within 1%, before using it.";
    }
    return finding;
}

Findings judge(const Readings& readings) {
    const std::vector<Graded> counters = grade_counters(readings);
    Findings findings{sum_up(counters)};
    findings.front().key = true;
    std::ranges::transform(counters, std::back_inserter(findings), &Graded::finding);
    append(findings, judge_scopes(readings));
    append(findings, judge_causes(readings));
    append(findings, gpu_findings(readings));
    return findings;
}

Answer counter_answer(const Readings& /*readings*/, const Findings& findings) {
    const std::array gpu_kinds{kinds::gpu_read, kinds::gpu_write, kinds::gpu_instructions};
    std::set<std::string> graded;
    std::ranges::transform(gpu_kinds, std::inserter(graded, graded.end()), &FindingKind::id);
    std::ranges::transform(known_answers(), std::inserter(graded, graded.end()), &KnownAnswer::id);
    std::map<CountGrade, std::vector<std::string>> names;
    std::int64_t measured = 0;
    for (const Finding& finding : findings) {
        if (graded.contains(finding.id) && finding.value) {
            names[named<CountGrade>(std::get<std::string>(finding.details.at("grade"))).value()].push_back(
                finding.id);
            ++measured;
        }
    }
    Answer answer{.summary = findings.front().summary, .question = "Which counters can be trusted?"};
    for (const auto& [grade, counters] : names) {
        answer.rows.push_back(
            {capitalised(std::string(name_of(grade))), fmt::format("{}", fmt::join(counters, ", "))});
    }
    answer.reply = measured == 0
                       ? "None could be tested. " + findings.front().summary
                       : fmt::format("Of {1} tested on known work, {0} counted it exactly.",
                                     names[CountGrade::exact].size(), show_count(measured, "counter"));
    if (const std::int64_t of_gpu = std::ranges::count_if(
            gpu_kinds, [&](const FindingKind& kind) { return kind.measured_in(findings) != nullptr; });
        of_gpu > 0) {
        answer.summary +=
            fmt::format(" {} tested too.", show_count(of_gpu, "GPU counter was", "GPU counters were"));
    }
    if (const std::int64_t absent = std::ssize(graded) - measured; measured > 0 && absent > 0) {
        answer.rows.push_back({"Untested", show_count(absent, "other")});
    }
    return answer;
}

const Registration<Suite> registration{{
    .name = "counters",
    .question = "Which counters read the known answer, and why do the others vary?",
    .position = 70,
    .plan = plan,
    .judge = judge,
    .answer = counter_answer,
    .judges_counts = true,
    .findings = kinds::all(),
    .exemptions =
        {{"*", "It runs known work to check counts, which are compared, and times it only as a reference."}},
}};

}  // namespace
}  // namespace tickproof::suites::counters
