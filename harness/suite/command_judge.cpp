#include "suite/command_judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/command_trial.hpp"
#include "model/units.hpp"
#include "stats/summary.hpp"
#include "suite/command_findings.hpp"

namespace tickproof {
namespace {

struct Examined {
    Quantity quantity;
    Variation variation;
    Finding finding;
};

// One quantity: of the command, which is A, and of what it is compared with.
struct StatRow {
    Examined a;
    std::optional<Examined> b;
    std::optional<Finding> ratio;
};

Examined examine(const Quantity& quantity, const std::string& prefix, const std::string& whose) {
    const Variation variation = explain_variation(quantity.runs);
    return {quantity, variation, quantity_finding(prefix + quantity.id, whose, quantity, variation)};
}

std::vector<StatRow> stat_rows(const Run& run) {
    const bool versus = run.manifest.plan.commands.size() > 1;
    const std::vector<Quantity> others = read_quantities(run, 1);
    std::vector<StatRow> rows;
    for (const Quantity& quantity : read_quantities(run, 0)) {
        StatRow row{.a = examine(quantity, "stat/", versus ? "A's " : "")};
        if (const auto other = std::ranges::find(others, quantity.id, &Quantity::id);
            versus && other != others.end()) {
            row.b = examine(*other, "stat/versus/", "B's ");
            row.ratio = ratio_finding(quantity, *other);
        }
        rows.push_back(std::move(row));
    }
    return rows;
}

// The command's times, each with a value from every run.
Metrics stat_metrics(const std::vector<StatRow>& rows) {
    Metrics metrics;
    for (const StatRow& row : rows) {
        if (const Quantity& quantity = row.a.quantity; quantity.unit == "ns") {
            metrics.push_back({.rule = {.id = row.a.finding.id, .label = quantity.label},
                               .unit = quantity.unit,
                               .values = quantity.values()});
        }
    }
    return metrics;
}

std::string median_cell(const Examined& side) {
    if (side.quantity.runs.empty()) {
        return "not measured";
    }
    // A share of nothing would mean nothing.
    if (side.variation.centre == 0 && side.variation.spread > 0) {
        return "0, up to " + side.quantity.show(maximum(side.quantity.values()));
    }
    const bool has_spread = side.finding.details.contains("spread_percent");
    return side.quantity.show(side.variation.centre) +
           (has_spread ? fmt::format(" ±{:.1f}%", 100 * side.variation.spread) : "");
}

std::string note_cell(const Examined& side) {
    const Quantity& quantity = side.quantity;
    if (quantity.runs.empty()) {
        return std::string(quantity.obstacle ? name_of(*quantity.obstacle) : "");
    }
    std::vector<std::string> notes;
    if (side.variation.varies) {
        notes.push_back(side.variation.cause ? fmt::format("cause: {}", name_of(*side.variation.cause))
                                             : "no cause found");
    } else if (side.finding.details.contains("spread_percent")) {
        notes.emplace_back("steady");
    }
    if (const std::vector<double> idle = quantity.backgrounds(); !idle.empty()) {
        notes.push_back("idle " + quantity.show(median(idle)));
    }
    if (side.finding.details.contains("running_share")) {
        notes.emplace_back("multiplexed");
    }
    if (quantity.user_scope) {
        notes.emplace_back("user only");
    }
    return fmt::format("{}", fmt::join(notes, ", "));
}

Table stat_digest(const std::vector<StatRow>& rows) {
    Table table{.columns = {"Quantity", "Median ±spread", "Notes"}};
    if (rows.front().b) {
        table.columns = {"Quantity", "A", "B", "B/A (95%)", "Notes"};
    }
    for (const StatRow& row : rows) {
        std::vector<std::string> cells{row.a.quantity.label, median_cell(row.a)};
        std::string note = note_cell(row.a);
        if (row.b && row.ratio) {
            cells.insert(cells.end(), {median_cell(*row.b), show_ratio(*row.ratio)});
            const std::string other = note_cell(*row.b);
            note = note == other ? note : fmt::format("A {}; B {}", note, other);
        }
        cells.resize(table.columns.size());
        cells.back() = note;
        table.rows.push_back(std::move(cells));
    }
    return table;
}

Figure ratios_figure(const std::vector<StatRow>& rows, const std::string& title) {
    Intervals plot{.x = {.label = "B over A"}, .marks = {{1, "equal"}}};
    for (const StatRow& row : rows) {
        if (row.ratio && row.ratio->value) {
            plot.rows.push_back(
                {.label = row.a.quantity.label + (row.ratio->interval ? "" : " (no interval)"),
                 .value = *row.ratio->value,
                 .interval = row.ratio->interval});
        }
    }
    return {.name = "stat-ratios",
            .title = title,
            .caption =
                "Each bar is a 95% interval from runs paired by block. One that crosses the line shows no "
                "difference.",
            .body = std::move(plot),
            .lead = true};
}

// Clauses on why the run cannot pass. Adds the reasons and remedies to the notices.
Doubts stat_doubts(const Run& run, const std::vector<StatRow>& rows, std::vector<std::string>& notices) {
    Doubts doubts;
    if (!run.manifest.complete) {
        doubts.push_back(
            {DoubtKind::stopped_early,
             show_count(std::ranges::count(run.trials, Status::ok, &Trial::status), "finished run")});
    }
    for (const Trial& trial : run.trials) {
        if (trial.status != Status::ok) {
            doubts.push_back({DoubtKind::verbatim, trial.message});
        }
    }
    std::map<std::string, std::vector<std::string>> events_by_gap;
    std::vector<std::string> absent;
    for (const StatRow& row : rows) {
        const Quantity& worse = row.b && !row.a.quantity.runs.empty() ? row.b->quantity : row.a.quantity;
        if (worse.named && worse.runs.empty()) {
            absent.push_back(worse.label);
            events_by_gap[worse.reason + " " + worse.remedy].push_back(worse.label);
        }
    }
    for (const auto& [gap, events] : events_by_gap) {
        notices.push_back(fmt::format("{}: {}", fmt::join(events, ", "), gap));
    }
    if (!absent.empty()) {
        doubts.push_back({DoubtKind::not_measured, fmt::format("{}", fmt::join(absent, ", "))});
    }
    if (doubts.empty() && rows.front().a.quantity.runs.empty()) {
        doubts.push_back({DoubtKind::nothing_measured});
    }
    return doubts;
}

bool left_processes_running(const Trial& trial) {
    const auto left = trial.series.find(command_trial::left_running);
    return left != trial.series.end() && !left->second.empty() && left->second.front() > 0;
}

// What the answer is about: the first named event that varies, else the first named, else the wall time.
StatRow& lead_row(std::vector<StatRow>& rows) {
    return *std::ranges::max_element(rows, {}, [](const StatRow& row) {
        const bool named = row.a.quantity.named && !row.a.quantity.runs.empty();
        return std::pair(named, named && row.a.variation.varies);
    });
}

std::string stat_headline(const StatRow& lead) {
    const bool named = lead.a.quantity.named;
    if (lead.ratio && lead.ratio->value) {
        const bool shown = std::get<bool>(lead.ratio->details.at("differs"));
        const std::string doubt = shown ? "" : ", which shows no difference";
        return named ? fmt::format("B's {} is {} times A's{}: {} against {}.", lead.a.quantity.label,
                                   show_ratio(*lead.ratio), doubt, median_cell(*lead.b), median_cell(lead.a))
                     : fmt::format("B takes {} times as long as A{}.", show_ratio(*lead.ratio), doubt);
    }
    const Variation& variation = lead.a.variation;
    const bool has_spread = lead.a.finding.details.contains("spread_percent");
    const std::string why = variation.varies ? "; " + cause_clause(variation) : ", which is steady";
    return fmt::format("{}{} {} over {}{}.", named && lead.b ? "A's " : "",
                       named ? lead.a.quantity.label + " is" : "The command takes", median_cell(lead.a),
                       show_count(std::ssize(lead.a.quantity.runs), "run"), has_spread ? why : "");
}

std::vector<std::pair<std::string, Facts>> stat_facts(const Run& run) {
    const Manifest& manifest = run.manifest;
    return {{"Run",
             {{"Started", manifest.started},
              {"Measured for", show_time(manifest.duration_s * second)},
              {"Runs of all commands and passes", std::to_string(run.trials.size())},
              {"Passes", std::to_string(manifest.jobs.size() / manifest.plan.commands.size())},
              {"Seed", std::to_string(manifest.plan.seed)},
              {"tickproof", manifest.version}}},
            {"Machine", Facts(manifest.machine.begin(), manifest.machine.end())}};
}

void add_figures(std::vector<StatRow>& rows, const Table& digest) {
    StatRow& lead = lead_row(rows);
    if (lead.a.quantity.runs.empty()) {
        return;
    }
    lead.a.finding.figures.push_back(
        {.name = "stat-table",
         .title = stat_headline(lead),
         .caption = "The median of the runs, and their standard deviation as a share of the mean.",
         .body = digest,
         .lead = true});
    if (lead.ratio && lead.ratio->value) {
        lead.ratio->figures.push_back(ratios_figure(rows, lead.ratio->summary));
    }
    for (std::size_t index = 0; index < rows.size(); ++index) {
        StatRow& row = rows[index];
        if (row.a.quantity.runs.size() > 1) {
            const std::string title = row.ratio && row.ratio->value
                                          ? row.ratio->summary
                                          : fmt::format("{} is {}", row.a.quantity.label, median_cell(row.a));
            row.a.finding.figures.push_back(
                runs_figure(row.a.quantity, row.b ? &row.b->quantity : nullptr, index, title));
            row.a.finding.figures.back().lead = &row == &lead && row.a.quantity.named;
        }
    }
}

// The table names a cause; a key finding gives its evidence and the remedy.
bool needs_explaining(const Examined& side, const Run& run) {
    return run.manifest.plan.events.empty() ? side.variation.cause.has_value()
                                            : side.quantity.named && side.variation.varies;
}

}  // namespace

Judgement judge_commands(const Run& run) {
    const std::vector<std::string>& commands = run.manifest.plan.commands;
    std::vector<StatRow> rows = stat_rows(run);
    Judgement judgement{.title = commands.size() > 1
                                     ? fmt::format("A: {} versus B: {}", commands[0], commands[1])
                                     : commands[0],
                        .notices = run.manifest.notices,
                        .complete = run.manifest.complete,
                        .sections = {{"stat", "What does the command count, and why does that vary?"}},
                        .facts = stat_facts(run),
                        .metrics = stat_metrics(rows),
                        .digest = stat_digest(rows)};
    if (std::ranges::any_of(run.trials, left_processes_running)) {
        judgement.notices.emplace_back(
            "The command left processes running; what they did after it ended is not counted.");
    }
    judgement.doubts = stat_doubts(run, rows, judgement.notices);
    judgement.decide();
    judgement.headline = judgement.result == Result::pass
                             ? stat_headline(lead_row(rows))
                             : fmt::format("No verdict: {}.", fmt::join(describe(judgement.doubts), "; "));
    add_figures(rows, judgement.digest);
    for (StatRow& row : rows) {
        row.a.finding.key = needs_explaining(row.a, run);
        judgement.findings.push_back(std::move(row.a.finding));
        if (row.b && row.ratio) {
            row.b->finding.key = needs_explaining(*row.b, run);
            append(judgement.findings, {row.b->finding, *row.ratio});
        }
    }
    return judgement;
}

}  // namespace tickproof
