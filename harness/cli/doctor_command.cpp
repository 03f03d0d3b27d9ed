#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "runner/doctor.hpp"
#include "store/diagnosis_text.hpp"

namespace tickproof {
namespace {

// Lines are not wrapped, so that the commands in them can be pasted.
void print_diagnosis(const Diagnosis& diagnosis) {
    fmt::print("{}\n", printable(diagnosis.summary));
    std::string topic;
    for (const Observation& observation : diagnosis.checkup) {
        if (observation.topic != topic) {
            topic = observation.topic;
            fmt::print("\n{}\n", topic);
        }
        fmt::print("  {:<5}{}\n", observation.is_gap() ? "gap" : "", printable(observation.text));
        if (observation.is_gap()) {
            fmt::print("       {}\n", printable(observation.remedy));
        }
    }
}

}  // namespace

int doctor_command(const DeviceOptions& device, bool json) {
    const Diagnosis diagnosis = diagnose(device.device, device.icd);
    if (json) {
        fmt::print("{}", diagnosis_text(diagnosis));
    } else {
        print_diagnosis(diagnosis);
    }
    if (!diagnosis.usable) {
        std::fflush(stdout);
        print_error("no device can be used", diagnosis.summary);
        return exit_wrong_call;
    }
    return 0;
}

}  // namespace tickproof
