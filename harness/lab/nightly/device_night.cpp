#include "lab/nightly/device_night.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/evidence/evidence.hpp"
#include "compare/evidence/reproducer/reproducer.hpp"
#include "compare/policy.hpp"
#include "compare/until_decided.hpp"
#include "lab/nightly/night_verdicts.hpp"
#include "lab/store/layout.hpp"
#include "model/device.hpp"
#include "runner/worker_process.hpp"
#include "runs/findings_file.hpp"
#include "system/machine.hpp"
#include "system/shell.hpp"

namespace tickproof::nightly {
namespace {

namespace fs = std::filesystem;

// The approved nights, judged again from their readings.
struct ApprovedRuns {
    Side runs;
    std::optional<Error> damage;
};

ApprovedRuns read_baseline(const NightContext& context, const DeviceState& state) {
    try {
        if (state.approval_damaged) {
            // A damaged approval may be the one in force, and then an older must not stand in for it.
            context.store.approvals(state.key);
        }
        Side runs;
        const Baseline approval = state.baseline.value_or(Baseline{});
        for (const std::string& id : approval.nights) {
            runs.push_back(context.machine.judge_again(context.store.night(state.key, id).summary));
        }
        return {std::move(runs)};
    } catch (const Error& error) {
        return {.damage = error};
    }
}

// One device's night, from its first run to its last verdict.
class NightOfDevice {
public:
    NightOfDevice(const NightContext& context, LabDevice lab_device, Side baseline, Reservations reservations)
        : context_(context),
          night_{.lab_device = std::move(lab_device)},
          runs_{.baseline = std::move(baseline),
                .notices = std::move(reservations.notices),
                .doubts = std::move(reservations.doubts)} {}

    DeviceNight run(const MachineUnderTest::Measure& measure, const DeviceState& state,
                    const std::optional<Error>& damage) {
        runs_.candidate = {measure_night(measure)};
        if (runs_.baseline.empty()) {
            Judgement verdict = verdict_without_baseline(state, damage);
            store(verdict, "");
            return std::move(night_);
        }
        runs_.earlier = context_.store.nights(key(), runs_.notices);
        night_.verdict = compare_until_decided(
            runs_, context_.policy, context_.time_limit_s,
            [this](const auto& suites) { return remeasure(suites); },
            [&](Judgement& verdict) { store(verdict, state.baseline->id); }, context_.announce);
        return std::move(night_);
    }

private:
    const DeviceKey& key() const { return night_.lab_device.key; }

    JudgedRun measure_night(const MachineUnderTest::Measure& measure) {
        const fs::path folder = writer_.emplace(context_.store, key()).run_folder();
        JudgedRun run = measure(folder);
        try_to_write(context_.log, [&] {
            replace_file(folder / "findings.json",
                         findings_text(under_policy(run.judgement, context_.policy)));
            write_reproducers(run.judgement.findings, folder);
        });
        for (Finding& finding : run.judgement.findings) {
            finding.figures = std::vector<Figure>();
        }
        return run;
    }

    JudgedRun remeasure(const std::vector<std::string>& suites) {
        if (context_.machine.stopping()) {
            throw Interrupted{};
        }
        return measure_night(context_.machine.prepare(night_.lab_device.device, runs_.baseline, suites,
                                                      runs_.candidate.size()));
    }

    Judgement verdict_without_baseline(const DeviceState& state, const std::optional<Error>& damage) const {
        JudgedRun run = runs_.candidate.front();
        run.judgement = under_policy(std::move(run.judgement), context_.policy);
        Judgement verdict =
            damage ? uncompared_verdict(run, state.baseline, context_.policy, *damage)
                   : first_night_verdict(run, shell_line({"tickproof", "approve", "--store",
                                                          context_.store.root(), writer_->run_folder()}));
        for (const Doubt& doubt : runs_.doubts) {
            add_doubt(verdict, doubt);
        }
        std::ranges::copy(runs_.notices, std::back_inserter(verdict.notices));
        return verdict;
    }

    void store(Judgement& verdict, const std::string& baseline_id) {
        night_.verdict = std::move(verdict);
        store_night(context_, *writer_, runs_, baseline_id, night_);
        verdict = night_.verdict;
    }

    const NightContext& context_;
    DeviceNight night_;
    ComparedRuns runs_;
    std::optional<NightWriter> writer_;  // of the run that was measured last
};

}  // namespace

DeviceNight run_device(const NightContext& context, const LabDevice& lab_device, Reservations reservations) {
    const DeviceState state = context.store.state(lab_device.key);
    ApprovedRuns baseline = read_baseline(context, state);
    MachineUnderTest::Measure measure;
    try {
        if (!context.machine.stopping()) {
            measure = context.machine.prepare(lab_device.device, baseline.runs, {}, 0);
        }
    } catch (const Error& error) {
        // The signal that stops a job reaches its workers too, and their death says nothing of the device.
        if (!context.machine.stopping()) {
            if (!state.expected()) {
                throw;
            }
            const std::string sentence = fmt::format("{} has a baseline, but could not be run: {}.",
                                                     lab_device.device.name, error.what());
            return record_unmeasured(
                context, lab_device, NightKind::could_not_run,
                unmeasured_verdict(title_of(lab_device.device), Result::fail, sentence, error.remedy()));
        }
    } catch (const Interrupted&) {
        measure = nullptr;
    }
    if (!measure) {
        return record_stopped(context, lab_device);
    }
    context.announce(fmt::format("Measuring {} as {}. {}", label_of(lab_device.device), lab_device.key.name(),
                                 device_notice(lab_device.device)));
    return NightOfDevice(context, lab_device, std::move(baseline.runs), std::move(reservations))
        .run(measure, state, baseline.damage);
}

DeviceNight record_stopped(const NightContext& context, const LabDevice& lab_device) {
    return record_unmeasured(context, lab_device, NightKind::could_not_run,
                             stopped_verdict(title_of(lab_device.device)));
}

namespace {

namespace fs = std::filesystem;

Finding links_finding(const LabStore& store, const DeviceKey& key, const std::vector<std::string>& nights) {
    Table table{.columns = {"page", "what it shows"}};
    const auto add = [&](const char* name, const fs::path& folder, const char* content) {
        table.links.push_back(
            {.row = table.rows.size(),
             .path = (folder / "report.html").lexically_relative(store.verdict_folder(key, nights.back()))});
        table.rows.push_back({name, content});
    };
    add("Tonight's run", store.run_folder(key, nights.front()), "Every finding, with its evidence");
    for (std::size_t rerun = 1; rerun < nights.size(); ++rerun) {
        add("A rerun", store.run_folder(key, nights[rerun]), "The suspected suites, measured again");
    }
    add("History", store.history_folder(key), "Each metric over the nights");
    return {.id = "nightly/stored",
            .summary = fmt::format("The store keeps this night as {} of {}.", nights.front(), key.name()),
            .figures = {{.name = "nightly-pages",
                         .title = "The readings behind this verdict have pages of their own",
                         .caption = "The links work within the store, or a copy of it.",
                         .body = std::move(table)}}};
}

// A pass that the store does not have is none: the fleet cannot see it.
bool commit_record(const NightContext& context, NightWriter& writer, Night record, Judgement& verdict) {
    record.verdict = verdict;
    const auto note = [&](const std::string& cause) {
        verdict.notices.push_back("The store has no record of this night: " + cause);
        add_doubt(verdict, {DoubtKind::verbatim, "the night could not be stored"});
    };
    const bool stored = try_to_write(note, [&] { writer.commit(std::move(record)); });
    if (stored && verdict.result == Result::fail) {
        context.show_progress();
    }
    return stored;
}

void write_page(const NightContext& context, Judgement page, const Redaction& redaction,
                const fs::path& folder) {
    redaction.apply(page);
    try_to_write(context.log, [&] {
        layout::make_folders(folder);
        write_verdict(page, folder);
    });
}

}  // namespace

void store_night(const NightContext& context, NightWriter& writer, const ComparedRuns& runs,
                 const std::string& baseline_id, DeviceNight& night) {
    Judgement& verdict = night.verdict;
    Redaction redaction = context.redaction;
    describe_evidence(verdict, runs, context.policy, redaction);
    const Night record{.confirms = night.nights.empty() ? "" : night.nights.front(),
                       .baseline = baseline_id,
                       .summary = runs.candidate.back()};
    night.nights.push_back(writer.id());
    if (!commit_record(context, writer, record, verdict)) {
        for (Change& change : verdict.changes) {
            change.readings.clear();
        }
        verdict.notices.push_back(
            fmt::format("Its readings stay in {} for three days.", writer.run_folder().string()));
        return;
    }
    write_evidence(verdict, runs, redaction, writer.verdict_folder());
    Judgement page = verdict;
    // A lab's machines are alike, and so would their pages be.
    page.title = fmt::format("{} on {}, night {}", label_of(night.lab_device.device),
                             night.lab_device.key.host, night.nights.front());
    add_night_finding(page, links_finding(context.store, night.lab_device.key, night.nights));
    write_page(context, std::move(page), redaction, writer.verdict_folder());
}

DeviceNight record_unmeasured(const NightContext& context, const LabDevice& lab_device, NightKind kind,
                              Judgement verdict) {
    DeviceNight night{.lab_device = lab_device, .verdict = std::move(verdict)};
    try {
        NightWriter writer(context.store, lab_device.key, {}, kind);
        const Manifest known{
            .version = TICKPROOF_VERSION, .machine = describe_machine(), .device = lab_device.device};
        if (commit_record(context, writer, {.kind = kind, .summary = {.manifest = known}}, night.verdict)) {
            night.nights = {writer.id()};
            write_page(context, night.verdict, context.redaction, writer.verdict_folder());
        }
    } catch (const Error& error) {
        night.verdict.notices.push_back("The store has no record of this night: " + error.in_full());
    }
    return night;
}

}  // namespace tickproof::nightly
