#include "lab/nightly/device_night.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lab/evidence.hpp"
#include "lab/nightly/confirmation.hpp"
#include "lab/nightly/night_verdicts.hpp"
#include "model/device_notice.hpp"
#include "model/phrases.hpp"
#include "runner/worker_process.hpp"
#include "store/findings_file.hpp"
#include "system/machine.hpp"
#include "system/shell.hpp"
#include "verdict/history.hpp"

namespace tickproof::nightly {
namespace {

namespace fs = std::filesystem;

// A comparison names its runs in sentences, where a path into the store would drown the rest.
Side called(const std::string& name, JudgedRun run) {
    run.source = name;
    return {std::move(run)};
}

Finding links_finding(const LabStore& store, const DeviceKey& key, const std::vector<std::string>& nights) {
    Table table{.columns = {"page", "what it shows"}};
    const auto add = [&](const char* name, const fs::path& folder, const char* content) {
        table.links.push_back(
            {.row = table.rows.size(),
             .path = (folder / "report.html").lexically_relative(store.verdict_folder(key, nights.back()))});
        table.rows.push_back({name, content});
    };
    add("Tonight's run", store.run_folder(key, nights.front()), "Every finding, with its evidence");
    if (nights.size() > 1) {
        add("The rerun", store.run_folder(key, nights.back()), "The suspected suites, measured again");
    }
    add("History", store.history_folder(key), "Each metric over the nights");
    return {.id = "nightly/stored",
            .summary = fmt::format("The store keeps this night as {} of {}.", nights.front(), key.name()),
            .figures = {{.name = "nightly-pages",
                         .title = "The readings behind this verdict have pages of their own",
                         .caption = "The links work within the store, or a copy of it.",
                         .body = std::move(table)}}};
}

// One device's night, from its first run to its last verdict.
class Watch {
public:
    Watch(const Setting& setting, Seat seat, Reservations reservations)
        : setting_(setting), night_{.seat = std::move(seat)}, reservations_(std::move(reservations)) {}

    DeviceNight run(const Rig::Measure& measure, const DeviceState& state) {
        NightWriter writer(setting_.store, key());
        measure_into(writer, measure);
        const Judgement comparison = judge_first_run(writer, state);
        const std::vector<std::string> suspects = suspected_suites(comparison);
        // Stored before the rerun begins, so that nothing which ends the rerun can lose it.
        store(writer, suspects.empty() ? comparison : settled(comparison, {}));
        if (!suspects.empty()) {
            confirm(comparison, suspects);
        }
        return std::move(night_);
    }

private:
    const DeviceKey& key() const { return night_.seat.key; }

    void measure_into(const NightWriter& writer, const Rig::Measure& measure) {
        JudgedRun& run = runs_.emplace_back(measure(writer.run_folder()));
        try_to_write(setting_.log, [&] {
            replace_file(writer.run_folder() / "findings.json", findings_text(run.judgement));
        });
        for (Finding& finding : run.judgement.findings) {
            finding.figures = std::vector<Figure>();
        }
    }

    Judgement judge_first_run(const NightWriter& writer, const DeviceState& state) {
        const LabStore& lab = setting_.store;
        try {
            if (!state.problems.empty()) {
                // A damaged approval may be the one in force, and then an older must not stand in for it.
                lab.approvals(key());
            }
            if (!state.baseline) {
                return first_night_verdict(runs_.front(), shell_line({"tickproof", "approve", "--store",
                                                                      lab.root(), writer.run_folder()}));
            }
            Side baseline;
            for (const std::string& id : state.baseline->nights) {
                baseline.push_back(lab.night(key(), id).summary);
            }
            baseline_ = std::move(baseline);
            baseline_id_ = state.baseline->id;
        } catch (const Error& error) {
            return uncompared_verdict(runs_.front(), error.what(), error.remedy());
        }
        earlier_ = lab.nights(key(), reservations_.notices);
        return compare_night(baseline_, called("tonight's run", runs_.front()), setting_.policy, earlier_);
    }

    Judgement settled(const Judgement& comparison, const Judgement& again) const {
        return settle_suspicions(comparison, again, baseline_, runs_.front());
    }

    void confirm(const Judgement& comparison, const std::vector<std::string>& suites) {
        setting_.log(
            fmt::format("Suspected: {} Running again: {}.", comparison.headline, fmt::join(suites, ", ")));
        try {
            if (setting_.rig.stopping()) {
                throw Interrupted{};
            }
            const Rig::Measure measure = setting_.rig.prepare(night_.seat.device, suites);
            NightWriter writer(setting_.store, key());
            measure_into(writer, measure);
            const JudgedRun& rerun = runs_.back();
            for (const Doubt& doubt : rerun.judgement.doubts) {
                reservations_.doubts.push_back({doubt.kind, doubt.subject, "the rerun"});
            }
            Judgement verdict = settled(
                comparison, compare_night(baseline_, called("the rerun", rerun), setting_.policy, earlier_));
            verdict.complete = verdict.complete && rerun.judgement.complete;
            store(writer, std::move(verdict));
        } catch (const Error& error) {
            night_.verdict.notices.push_back("There was no rerun: " + error.in_full());
        } catch (const Interrupted&) {
            night_.verdict.complete = false;
            night_.verdict.notices.emplace_back("The night was stopped before the rerun.");
        }
    }

    void store(NightWriter& writer, Judgement verdict) {
        show_lost_counters(verdict, baseline_, runs_.front());
        for (const Doubt& doubt : reservations_.doubts) {
            add_doubt(verdict, doubt);
        }
        std::ranges::copy(reservations_.notices, std::back_inserter(verdict.notices));
        try_to_write(setting_.log, [&] {
            attach_evidence(verdict.changes, {.baseline = baseline_, .candidate = runs_}, setting_.policy,
                            writer.verdict_folder());
        });
        std::vector<std::string> nights = night_.nights;
        nights.push_back(writer.id());
        Judgement page = verdict;
        // A lab's machines are alike, and so would their pages be.
        page.title = fmt::format("{} on {}, night {}", night_.seat.device.name, key().host, nights.front());
        add_night_finding(page, links_finding(setting_.store, key(), nights));
        try_to_write(setting_.log,
                     [&] { replace_file(writer.verdict_folder() / "findings.json", findings_text(page)); });
        writer.commit({.confirms = nights.size() > 1 ? nights.front() : "",
                       .baseline = baseline_id_,
                       .summary = runs_.back(),
                       .verdict = verdict});
        night_.nights = std::move(nights);
        night_.verdict = std::move(verdict);
    }

    const Setting& setting_;
    DeviceNight night_;
    Reservations reservations_;
    Side baseline_;
    std::string baseline_id_;
    Nights earlier_;
    Side runs_;  // tonight's first, and then its rerun
};

}  // namespace

DeviceNight run_device(const Setting& setting, const Seat& seat, Reservations reservations) {
    const DeviceState state = setting.store.state(seat.key);
    Rig::Measure measure;
    try {
        if (!setting.rig.stopping()) {
            measure = setting.rig.prepare(seat.device, {});
        }
    } catch (const Error& error) {
        // The signal that stops a job reaches its workers too, and their death says nothing of the device.
        if (!setting.rig.stopping()) {
            if (!state.baseline) {
                throw;
            }
            const std::string sentence =
                fmt::format("{} has a baseline, but could not be run: {}.", seat.device.name, error.what());
            return record_unmeasured(
                setting, seat, NightKind::could_not_run,
                unmeasured_verdict(title_of(seat.device), Result::fail, sentence, error.remedy()));
        }
    } catch (const Interrupted&) {
        measure = nullptr;
    }
    if (!measure) {
        return record_stopped(setting, seat);
    }
    setting.log(
        fmt::format("Measuring {} as {}. {}", seat.device.name, seat.key.name(), device_notice(seat.device)));
    return Watch(setting, seat, std::move(reservations)).run(measure, state);
}

DeviceNight record_unmeasured(const Setting& setting, const Seat& seat, NightKind kind, Judgement verdict) {
    DeviceNight night{.seat = seat, .verdict = std::move(verdict)};
    try {
        NightWriter writer(setting.store, seat.key, {}, kind);
        replace_file(writer.verdict_folder() / "findings.json", findings_text(night.verdict));
        writer.commit({.kind = kind,
                       .summary = {.manifest = {.version = TICKPROOF_VERSION,
                                                .machine = describe_machine(),
                                                .device = seat.device}},
                       .verdict = night.verdict});
        night.nights = {writer.id()};
    } catch (const Error& error) {
        night.verdict.notices.push_back("The store has no record of this: " + error.in_full());
    }
    return night;
}

DeviceNight record_stopped(const Setting& setting, const Seat& seat) {
    return record_unmeasured(setting, seat, NightKind::could_not_run, stopped_verdict(title_of(seat.device)));
}

bool try_to_write(const Log& log, const std::function<void()>& write) {
    try {
        write();
        return true;
    } catch (const Error& error) {
        log(error.in_full());
    } catch (const std::exception& failure) {
        log(failure.what());
    }
    return false;
}

}  // namespace tickproof::nightly
