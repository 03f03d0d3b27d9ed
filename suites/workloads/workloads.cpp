#include "workloads.hpp"

#include <algorithm>
#include <cmath>

namespace tickproof::suites::workloads {
namespace {

// Beyond this, the time that no part explains could change which part is the largest.
constexpr double coverage_tolerance = 0.05;

constexpr const char* too_noisy =
    "The readings are too noisy to settle this; use a quieter machine or a longer profile.";

const char* advice(Cost cost) {
    constexpr std::array<const char*, spellings(Cost{}).size()> remedies{
        "Build once, and keep the kernel.",
        "Allocate once, and reuse the memory.",
        "Keep the data on the device, and do more work there for each byte moved.",
        "Launch fewer, larger kernels.",
        "Only a faster kernel, algorithm or device will help.",
        "Wait less often, and give each kernel more work.",
        "Move the host's steps to the device."};
    return remedies.at(static_cast<std::size_t>(cost));
}

bool adds_up(const Point& point) {
    return std::abs(point.coverage() - 1) <= coverage_tolerance;
}

Finding bottleneck_finding(const FindingKind& kind, const Program& program, const Form& form,
                           const Point& point, bool events_trusted) {
    const Cost cost = point.bottleneck();
    Finding finding = kind.estimated(point.wall());
    finding.summary =
        fmt::format("{}, {}, takes {} at {}; the bottleneck is {}, with {} of it.", program.title,
                    form.phrase, show_time(*finding.value), program.show_size(point.size),
                    cost_label(cost, events_trusted), show_percent(point.share(cost)));
    finding.remedy = advice(cost);
    finding.details = {{"bottleneck", std::string(name_of(cost))}, {"size", static_cast<double>(point.size)}};
    for (const auto& [part, part_ns] : point.runs.front().parts_ns) {
        finding.details[fmt::format("{}_share", name_of(part))] = point.share(part);
    }
    const bool agreed = std::ranges::all_of(
        point.runs, [cost](const Breakdown& run) { return Point{.runs = {run}}.bottleneck() == cost; });
    if (!events_trusted) {
        finding.verdict = Grade::limited;
        finding.remedy =
            "The event timer is untrusted, so execution cannot be told from waiting; mend it first.";
    } else if (!agreed || !adds_up(point) || point.runs.size() < 2) {
        leave_undecided(finding);
        finding.remedy += " Another part may be as large; a longer profile would tell.";
    }
    return finding;
}

bool decided(const Point& point) {
    const auto interval = point.speed_up().interval;
    return interval && ((*interval)[0] > 1 || (*interval)[1] < 1);
}

// The device must win at this size and at every larger one. `claim` gets the answer, as a title.
Finding crossover_finding(const FindingKind& kind, const Program& program, const Form& form,
                          const Sweep& sweep, std::string& claim) {
    auto first_win = sweep.end();
    while (first_win != sweep.begin() && std::prev(first_win)->speed_up().value > 1) {
        --first_win;
    }
    const Point& largest = sweep.back();
    const double speed_up = largest.speed_up().value;
    Finding finding = kind.finding({.details = {{"wins", first_win != sweep.end()},
                                                {"largest_size", static_cast<double>(largest.size)},
                                                {"speed_up", speed_up}}});
    if (first_win == sweep.end()) {
        const bool ever =
            std::ranges::any_of(sweep, [](const Point& point) { return point.speed_up().value > 1; });
        claim = fmt::format("{}, {}, {} one host thread up to {}, where it takes {} times as long",
                            program.title, form.phrase, ever ? "does not stay ahead of" : "never beats",
                            program.show_size(largest.size), show_number(1 / speed_up));
    } else {
        finding.value = static_cast<double>(first_win->size);
        claim = fmt::format("{}, {}, beats one host thread from {}{}, and is {} times as fast at {}",
                            program.title, form.phrase, program.show_size(first_win->size),
                            first_win == sweep.begin() ? ", the smallest tried" : "", show_number(speed_up),
                            program.show_size(largest.size));
    }
    finding.summary = claim + ".";
    const auto last_loss = first_win == sweep.begin() ? first_win : std::prev(first_win);
    if (!std::all_of(last_loss, sweep.end(), decided)) {
        leave_undecided(finding);
        finding.remedy =
            "The size at which the device starts to win is uncertain; use a quieter machine or a longer "
            "profile.";
    }
    return finding;
}

Finding coverage_finding(const FindingKind& kind, const Program& program, const std::vector<Sweep>& sweeps) {
    const Point* worst = &sweeps.back().back();
    const Form* worst_form = &program.forms.back();
    for (std::size_t form = 0; form < sweeps.size(); ++form) {
        for (const Point& point : sweeps[form]) {
            if (std::abs(point.coverage() - 1) > std::abs(worst->coverage() - 1)) {
                worst = &point;
                worst_form = &program.forms[form];
            }
        }
    }
    return kind.finding(
        {.verdict = adds_up(*worst) ? Grade::trusted : Grade::limited,
         .value = worst->coverage(),
         .summary = fmt::format("{}: the measured parts add up to {} of the wall time at worst ({}, {}).",
                                program.title, show_percent(worst->coverage()), worst_form->phrase,
                                program.show_size(worst->size)),
         .remedy = adds_up(*worst)
                       ? ""
                       : "Read that breakdown as rough. A busy machine, a slow host clock or a coarse "
                         "event timer can cause this; see the clocks and timers suites."});
}

Findings judge_program(const Readings& readings, const Program& program) {
    const std::string missing = readings.why_missing(program.name);
    const bool events_trusted = readings.events_trusted();
    Findings findings;
    std::vector<Sweep> sweeps;
    std::string claim;  // of the last form
    for (const Form& form : program.forms) {
        const Sweep& sweep = sweeps.emplace_back(read_sweep(readings, program, form));
        const FindingKind bottleneck = kinds::bottleneck.named(program.name).named(form.name);
        const FindingKind crossover = kinds::crossover.named(program.name).named(form.name);
        if (sweep.empty()) {
            const std::string reason = readings.of(program.name).empty()
                                           ? missing
                                           : "Not measured: the driver does not offer this form.";
            append(findings, {bottleneck.not_measured(reason), crossover.not_measured(reason)});
        } else {
            findings.push_back(bottleneck_finding(bottleneck, program, form, sweep.back(), events_trusted));
            findings.push_back(crossover_finding(crossover, program, form, sweep, claim));
        }
    }
    const FindingKind coverage = kinds::coverage.named(program.name);
    if (sweeps.back().empty()) {
        findings.push_back(coverage.not_measured(missing));
        return findings;
    }
    findings.back().figures = {sweep_figure(program, sweeps, claim)};
    findings.front().figures = {breakdown_figure(program, sweeps, events_trusted)};
    findings.push_back(coverage_finding(coverage, program, sweeps));
    return findings;
}

// Which programs are worth porting, in their right form.
Finding overview(const Findings& findings) {
    std::vector<std::string> winners;
    std::int64_t measured = 0;
    bool settled = true;
    for (const Program& program : all_programs()) {
        const FindingKind kind = kinds::crossover.named(program.name).named(program.forms.back().name);
        const Finding& crossover = *find_finding(findings, kind.id);
        measured += crossover.verdict == Grade::not_measured ? 0 : 1;
        settled = settled && crossover.verdict != Grade::limited;
        if (crossover.value) {
            winners.push_back(
                fmt::format("{} from {}", program.name, program.show_size(std::llround(*crossover.value))));
        }
    }
    if (measured == 0) {
        return kinds::wins.not_measured("Not measured: no program has a usable trial.");
    }
    return kinds::wins.finding(
        {.value = static_cast<double>(winners.size()),
         .summary = fmt::format("Within the sizes tried, the device beats one host thread in {} of {}{}{}.",
                                winners.size(), show_count(measured, "well-written program"),
                                winners.empty() ? "" : ": ", fmt::join(winners, "; ")),
         .remedy = settled ? "" : "Some are too close to call; a longer profile also tries larger sizes.",
         .key = true,
         .details = {{"programs", static_cast<double>(measured)}}});
}

Findings judge(const Readings& readings) {
    Findings findings;
    for (const Program& program : all_programs()) {
        append(findings, judge_program(readings, program));
    }
    findings.insert(findings.begin(), overview(findings));
    return findings;
}

Answer program_answer(const Readings& /*readings*/, const Findings& findings) {
    const Finding* wins = kinds::wins.measured_in(findings);
    if (wins == nullptr) {
        return {};
    }
    return {.summary = fmt::format(
                "Written well, {} of {} beat one host thread at the largest size tried.", wins->value.value(),
                show_count(std::llround(wins->number("programs").value_or(0)), "program"))};
}

const Registration<Suite> registration{
    {.name = "workloads",
     .question = "Where does a real program's time go, and when does the device win?",
     .position = 100,
     .plan = plan,
     .judge = judge,
     .answer = program_answer,
     .findings = {kinds::wins, kinds::bottleneck, kinds::crossover, kinds::coverage},
     .timed_parts = whole_runs,
     .not_under_cuda = "its whole programs are written with OpenCL's own calls",
     .opencl_only = true}};

}  // namespace
}  // namespace tickproof::suites::workloads
