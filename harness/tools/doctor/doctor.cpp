#include "tools/doctor/doctor.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "model/error.hpp"
#include "runner/survey.hpp"
#include "runs/report.hpp"
#include "tools/doctor/drivers.hpp"
#include "tools/doctor/machine.hpp"

namespace tickproof {
namespace {

void add_observations(Diagnosis& diagnosis, const Checkup& more) {
    diagnosis.checkup.insert(diagnosis.checkup.end(), more.begin(), more.end());
}

std::string driver_selection(const Drivers& drivers) {
    const char* const variable = std::getenv("OCL_ICD_VENDORS");
    return drivers.requested_library().empty() && variable != nullptr ? variable
                                                                      : drivers.requested_library();
}

Diagnosis diagnose_opencl(const std::string& wanted_device, const std::string& icd) {
    Diagnosis diagnosis;
    try {
        const Drivers drivers(icd);
        const Inventory inventory = survey(drivers);
        add_observations(diagnosis, check_devices(inventory));
        add_observations(diagnosis, check_drivers(inventory, driver_selection(drivers)));
        const Device device = choose_device(inventory, drivers, wanted_device);
        diagnosis.usable = true;
        diagnosis.summary = fmt::format("`tickproof run` would measure {}{}.", device.name,
                                        device.kind == DeviceKind::cpu ? ", which is a CPU, not a GPU" : "");
    } catch (const Error& error) {
        diagnosis.summary = fmt::format("`tickproof run` would stop here: {}.", error.what());
        // With an inventory, its checkup has the remedies.
        if (diagnosis.checkup.empty()) {
            diagnosis.checkup.push_back(
                {"drivers", error.what(), error.remedy().empty() ? "Correct --icd." : error.remedy()});
        }
    }
    return diagnosis;
}

Observation check_reports() {
    try {
        return {"reports", fmt::format("{} has matplotlib and Jinja2.", find_report_python())};
    } catch (const Error& error) {
        return {"reports", error.what(), error.remedy()};
    }
}

}  // namespace

Diagnosis diagnose(const std::string& wanted_device, const std::string& icd) {
    Diagnosis diagnosis = diagnose_opencl(wanted_device, icd);
    add_observations(diagnosis, check_host_clocks());
    add_observations(diagnosis, check_counters());
    add_observations(diagnosis, check_machine());
    add_observations(diagnosis, {check_reports()});
    return diagnosis;
}

}  // namespace tickproof
