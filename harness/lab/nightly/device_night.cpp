#include "lab/nightly/device_night.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lab/nightly/night_storing.hpp"
#include "lab/nightly/night_verdicts.hpp"
#include "lab/run_policy.hpp"
#include "lab/until_decided.hpp"
#include "model/device_notice.hpp"
#include "model/phrases.hpp"
#include "runner/worker_process.hpp"
#include "store/findings_file.hpp"
#include "system/shell.hpp"

namespace tickproof::nightly {
namespace {

namespace fs = std::filesystem;

// The approved nights, judged again from their readings.
struct ApprovedRuns {
    Side runs;
    std::optional<Error> damage;
};

ApprovedRuns read_baseline(const Setting& setting, const DeviceState& state) {
    try {
        if (state.approval_damaged) {
            // A damaged approval may be the one in force, and then an older must not stand in for it.
            setting.store.approvals(state.key);
        }
        Side runs;
        const Baseline approval = state.baseline.value_or(Baseline{});
        for (const std::string& id : approval.nights) {
            runs.push_back(setting.rig.judge_again(setting.store.night(state.key, id).summary));
        }
        return {std::move(runs)};
    } catch (const Error& error) {
        return {.damage = error};
    }
}

// One device's night, from its first run to its last verdict.
class NightOfDevice {
public:
    NightOfDevice(const Setting& setting, Seat seat, Side baseline, Reservations reservations)
        : setting_(setting),
          night_{.seat = std::move(seat)},
          runs_{.baseline = std::move(baseline),
                .notices = std::move(reservations.notices),
                .doubts = std::move(reservations.doubts)} {}

    DeviceNight run(const Rig::Measure& measure, const DeviceState& state,
                    const std::optional<Error>& damage) {
        runs_.candidate = {measure_night(measure)};
        if (runs_.baseline.empty()) {
            Judgement verdict = verdict_without_baseline(state, damage);
            store(verdict, "");
            return std::move(night_);
        }
        runs_.earlier = setting_.store.nights(key(), runs_.notices);
        night_.verdict = compare_until_decided(
            runs_, setting_.policy, setting_.time_limit_s,
            [this](const auto& suites) { return remeasure(suites); },
            [&](Judgement& verdict) { store(verdict, state.baseline->id); }, setting_.log);
        return std::move(night_);
    }

private:
    const DeviceKey& key() const { return night_.seat.key; }

    JudgedRun measure_night(const Rig::Measure& measure) {
        const fs::path folder = writer_.emplace(setting_.store, key()).run_folder();
        JudgedRun run = measure(folder);
        try_to_write(setting_.log, [&] {
            replace_file(folder / "findings.json",
                         findings_text(under_policy(run.judgement, setting_.policy)));
        });
        for (Finding& finding : run.judgement.findings) {
            finding.figures = std::vector<Figure>();
        }
        return run;
    }

    JudgedRun remeasure(const std::vector<std::string>& suites) {
        if (setting_.rig.stopping()) {
            throw Interrupted{};
        }
        return measure_night(
            setting_.rig.prepare(night_.seat.device, runs_.baseline, suites, runs_.candidate.size()));
    }

    Judgement verdict_without_baseline(const DeviceState& state, const std::optional<Error>& damage) const {
        JudgedRun run = runs_.candidate.front();
        run.judgement = under_policy(std::move(run.judgement), setting_.policy);
        Judgement verdict =
            damage ? uncompared_verdict(run, state.baseline, setting_.policy, *damage)
                   : first_night_verdict(run, shell_line({"tickproof", "approve", "--store",
                                                          setting_.store.root(), writer_->run_folder()}));
        for (const Doubt& doubt : runs_.doubts) {
            add_doubt(verdict, doubt);
        }
        std::ranges::copy(runs_.notices, std::back_inserter(verdict.notices));
        return verdict;
    }

    void store(Judgement& verdict, const std::string& baseline_id) {
        night_.verdict = std::move(verdict);
        store_night(setting_, *writer_, runs_, baseline_id, night_);
        verdict = night_.verdict;
    }

    const Setting& setting_;
    DeviceNight night_;
    ComparedRuns runs_;
    std::optional<NightWriter> writer_;  // of the run that was measured last
};

}  // namespace

DeviceNight run_device(const Setting& setting, const Seat& seat, Reservations reservations) {
    const DeviceState state = setting.store.state(seat.key);
    ApprovedRuns baseline = read_baseline(setting, state);
    Rig::Measure measure;
    try {
        if (!setting.rig.stopping()) {
            measure = setting.rig.prepare(seat.device, baseline.runs, {}, 0);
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
    return NightOfDevice(setting, seat, std::move(baseline.runs), std::move(reservations))
        .run(measure, state, baseline.damage);
}

DeviceNight record_stopped(const Setting& setting, const Seat& seat) {
    return record_unmeasured(setting, seat, NightKind::could_not_run, stopped_verdict(title_of(seat.device)));
}

}  // namespace tickproof::nightly
