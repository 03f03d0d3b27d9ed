#include "lab/nightly/machine_night.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lab/nightly/device_night.hpp"
#include "lab/nightly/night_verdicts.hpp"
#include "lab/store/device_lock.hpp"
#include "lab/store/layout.hpp"
#include "model/device.hpp"
#include "runner/worker_process.hpp"

namespace tickproof::nightly {
namespace {

Judgement refused_verdict(const std::string& title, const Error& error) {
    return unmeasured_verdict(title, Result::inconclusive, fmt::format("No verdict: {}.", error.what()),
                              error.remedy());
}

Judgement absent_verdict(const LabDevice& lab_device, const DeviceSurvey& offer) {
    const std::optional<Error>& failure = is_cuda(lab_device.device) ? offer.cuda_failure : offer.failure;
    const std::string cause = failure ? failure->what() : "no driver lists it";
    Judgement verdict = unmeasured_verdict(
        title_of(lab_device.device), Result::fail,
        fmt::format("{} has a baseline, but is absent: {}.", label_of(lab_device.device),
                    cause.substr(0, cause.find('\n'))),
        "`tickproof doctor` shows what the drivers offer. If it was removed on purpose, retire it with "
        "`tickproof approve --retire`.");
    if (failure) {
        verdict.notices.push_back(failure->in_full());
    }
    return verdict;
}

// Beside a GPU that is measured, one that is not may be a display adapter or another job's. In place of any,
// the CPU would vouch for a machine whose GPU nobody has tested.
Reservations reservations_for(const LabDevice& lab_device, const DeviceSurvey& offer) {
    Reservations reservations;
    for (const UnusedGpu& gpu : offer.unserved) {
        reservations.notices.push_back(fmt::format("{} {}", gpu.description, gpu.remedy));
    }
    if (!offer.unserved.empty() && lab_device.device.kind != DeviceKind::gpu) {
        reservations.doubts.push_back({DoubtKind::unserved_gpu});
    }
    return reservations;
}

// Throws Interrupted too when the signal reached the worker first, which then looks like a broken driver.
DeviceSurvey survey_unless_stopped(MachineUnderTest& machine) {
    DeviceSurvey offer = machine.survey();
    if (machine.stopping()) {
        throw Interrupted{};
    }
    return offer;
}

// Returns the errors of the devices that have no verdict of their own.
std::vector<Error> run_present(const NightContext& context, const std::vector<LabDevice>& lab_devices,
                               const DeviceSurvey& offer, std::vector<DeviceNight>& nights) {
    std::vector<Error> errors;
    // All are held throughout, or a second night would measure one card while this one measures the next.
    std::map<DeviceKey, DeviceLock> locks;
    std::vector<LabDevice> held;
    for (const LabDevice& lab_device : lab_devices) {
        try {
            locks.try_emplace(lab_device.key.hardware(), lab_device.key);
            held.push_back(lab_device);
        } catch (const Error& error) {
            nights.push_back(
                {.lab_device = lab_device, .verdict = refused_verdict(title_of(lab_device.device), error)});
            errors.push_back(error);
        }
    }
    for (const LabDevice& lab_device : held) {
        const auto give_up = [&](const Error& error) {
            nights.push_back(record_unmeasured(context, lab_device, NightKind::could_not_run,
                                               refused_verdict(title_of(lab_device.device), error)));
            errors.push_back(error);
        };
        try {
            nights.push_back(run_device(context, lab_device, reservations_for(lab_device, offer)));
        } catch (const Error& error) {
            give_up(error);
        } catch (const std::exception& failure) {
            give_up(Error("run " + lab_device.device.name, failure.what()));
        }
    }
    return errors;
}

void run_devices(const NightContext& context, const std::string& host, const std::string& wanted,
                 MachineNight& night) {
    const DeviceSurvey offer = survey_unless_stopped(context.machine);
    std::vector<LabDevice> offered;
    std::ranges::transform(offer.devices, std::back_inserter(offered), [&](const Device& device) {
        return LabDevice{context.store.key_for(host, device), device};
    });
    const DeviceSelection selection = select_devices(offered, context.known_devices(host), wanted);
    for (const LabDevice& lab_device : selection.absent) {
        night.devices.push_back(
            record_unmeasured(context, lab_device, NightKind::absent, absent_verdict(lab_device, offer)));
    }
    const std::vector<Error> errors = run_present(context, selection.present, offer, night.devices);
    if (night.devices.empty()) {
        throw offer.failure.value_or(offer.cuda_failure.value_or(Error("find a device", "none matches")));
    }
    if (errors.size() == night.devices.size()) {
        night.refusal = errors.front();
    }
}

using StartMarks = std::map<DeviceKey, std::filesystem::path>;

// Before any driver is loaded, since a bad one can hang the machine right then.
StartMarks mark_start(const NightContext& context, const std::string& host, const std::string& wanted) {
    StartMarks marks;
    for (const DeviceState& state : context.known_devices(host)) {
        if (state.retired || !is_wanted(state.device, wanted)) {
            continue;
        }
        try {
            const DeviceLock unused_by_others(state.key);
            layout::make_mark(context.store.start_mark(state));
            marks[state.key] = context.store.start_mark(state);
        } catch (const Error&) {
            continue;  // the device's own turn meets the same error, and reports it
        }
    }
    return marks;
}

// A mark stays where tonight's verdict is not in the store, or last night's would stand for it.
void clear_start_marks(const StartMarks& marks, const std::vector<DeviceNight>& nights) {
    for (const auto& [key, mark] : marks) {
        const auto night =
            std::ranges::find(nights, key, [](const DeviceNight& one) { return one.lab_device.key; });
        if (!nights.empty() && (night == nights.end() || !night->nights.empty())) {
            std::error_code harmless;
            std::filesystem::remove(mark, harmless);
        }
    }
}

}  // namespace

MachineNight refused_night(const std::string& host, const Error& error) {
    return {.verdict = refused_verdict(host, error), .refusal = error};
}

MachineNight run_machine(const NightContext& context, const std::string& host, const std::string& wanted) {
    const StartMarks marks = mark_start(context, host, wanted);
    context.show_progress();
    MachineNight night;
    try {
        run_devices(context, host, wanted, night);
    } catch (const Error& error) {
        return refused_night(host, error);
    } catch (const Interrupted&) {
        // Else their last nights would stand for tonight.
        for (const LabDevice& lab_device : select_devices({}, context.known_devices(host), wanted).absent) {
            night.devices.push_back(record_stopped(context, lab_device));
        }
        if (night.devices.empty()) {
            night.verdict = stopped_verdict(host);
            return night;
        }
    }
    clear_start_marks(marks, night.devices);
    std::vector<SubjectVerdict> verdicts;
    std::ranges::transform(night.devices, std::back_inserter(verdicts), [](const DeviceNight& device) {
        return SubjectVerdict{device.lab_device.key.name(), device.verdict};
    });
    night.verdict = machine_verdict(host, std::move(verdicts));
    return night;
}

}  // namespace tickproof::nightly
