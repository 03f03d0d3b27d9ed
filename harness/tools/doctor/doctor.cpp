#include "tools/doctor/doctor.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "model/error.hpp"
#include "runner/survey.hpp"
#include "runs/report.hpp"
#include "tools/doctor/cuda.hpp"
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

Checkup check_opencl(const DeviceOptions& options) {
    try {
        const Drivers drivers(options.driver, {}, options.api);
        const Inventory inventory = survey(drivers);
        Checkup checkup = check_devices(inventory);
        std::ranges::move(check_drivers(inventory, driver_selection(drivers)), std::back_inserter(checkup));
        return checkup;
    } catch (const Error& error) {
        return {{"drivers", error.what(), error.remedy().empty() ? "Correct --driver." : error.remedy()}};
    }
}

Diagnosis diagnose_drivers(DeviceOptions options) {
    Diagnosis diagnosis;
    try {
        const Offer offer = survey_offer(options);
        const Device device = choose_device(offer.inventory, *offer.drivers, options.device);
        diagnosis.usable = true;
        diagnosis.summary = fmt::format("`tickproof run` would measure {}{}.", label_of(device),
                                        device.kind == DeviceKind::cpu ? ", which is a CPU, not a GPU" : "");
    } catch (const Error& error) {
        diagnosis.summary = fmt::format("`tickproof run` would stop here: {}.", error.what());
    }
    if (options.api.empty() && !options.driver.empty()) {
        options.api = api_of_driver(options.driver);
    }
    if (options.api != cuda_api) {
        add_observations(diagnosis, check_opencl(options));
    }
    if (options.api != opencl_api) {
        add_observations(diagnosis, check_cuda(options.driver, options.api == cuda_api));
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

Diagnosis diagnose(const DeviceOptions& options) {
    Diagnosis diagnosis = diagnose_drivers(options);
    add_observations(diagnosis, check_host_clocks());
    add_observations(diagnosis, check_counters());
    add_observations(diagnosis, check_machine());
    add_observations(diagnosis, {check_reports()});
    return diagnosis;
}

}  // namespace tickproof
