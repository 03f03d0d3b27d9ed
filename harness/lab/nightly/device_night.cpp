#include "lab/nightly/device_night.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lab/nightly/confirmation.hpp"
#include "lab/nightly/night_storing.hpp"
#include "lab/nightly/night_verdicts.hpp"
#include "model/device_notice.hpp"
#include "model/phrases.hpp"
#include "runner/worker_process.hpp"
#include "store/findings_file.hpp"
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
            if (state.approval_damaged) {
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
            return uncompared_verdict(runs_.front(), state.baseline, setting_.policy, error);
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
        } catch (const std::exception& failure) {
            night_.verdict.notices.push_back(fmt::format("There was no rerun: {}.", failure.what()));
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
        night_.verdict = std::move(verdict);
        store_night(setting_, writer, {.baseline = baseline_, .candidate = runs_}, baseline_id_, night_);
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
            if (!state.expected()) {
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

DeviceNight record_stopped(const Setting& setting, const Seat& seat) {
    return record_unmeasured(setting, seat, NightKind::could_not_run, stopped_verdict(title_of(seat.device)));
}

}  // namespace tickproof::nightly
