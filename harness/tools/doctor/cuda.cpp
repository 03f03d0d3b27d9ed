#include "tools/doctor/cuda.hpp"

#include <fmt/format.h>

#include "runner/probe_worker.hpp"

namespace tickproof {
namespace {

constexpr const char* cuda_topic = "cuda";

Observation gap_of(const Error& error) {
    return {cuda_topic, error.what(),
            error.remedy().empty() ? "See `nvidia-smi` and the Xid lines of `dmesg`." : error.remedy()};
}

void check_card(Checkup& checkup, const Inventory& inventory, const Drivers& drivers, const Device& device) {
    checkup.push_back(
        {cuda_topic, fmt::format("{} {} (at {}), {}, driver {} from {}.", place_of(device), device.name,
                                 device.pci_address, device.version, device.driver_version, device.library)});
    if (const std::optional<Error> failure = ProbeWorker(inventory, drivers, device).failure()) {
        checkup.push_back(gap_of(*failure));
    }
    const CardState card = survey_card(drivers.environment(), device).value_or(CardState{});
    if (card.mig) {
        checkup.push_back({cuda_topic,
                           "It is one MIG slice of a card. Its peaks are the slice's, other slices share its "
                           "bus, clocks and "
                           "ECC counts, and a process sees only one slice. Choose another with "
                           "CUDA_VISIBLE_DEVICES=MIG-UUID."});
    }
    if (card.confidential) {
        checkup.push_back(
            {cuda_topic,
             "Confidential computing is on. Copies are encrypted and launches cost more, and the card may "
             "refuse counters and CUPTI's records. Compare only with runs in the same mode."});
    }
}

}  // namespace

Checkup check_cuda(const std::string& driver, bool asked_for) {
    Checkup checkup;
    try {
        const Drivers drivers(driver, {}, cuda_api);
        const Inventory inventory = survey(drivers);
        if (inventory.libraries.empty() && !asked_for) {
            return {{cuda_topic, "There is no libcuda.so.1, so CUDA is not measured here."}};
        }
        choose_device(inventory, drivers, "");
        for (const Device& device : offered_devices(inventory, drivers)) {
            check_card(checkup, inventory, drivers, device);
        }
    } catch (const Error& error) {
        checkup.push_back(gap_of(error));
    }
    return checkup;
}

}  // namespace tickproof
