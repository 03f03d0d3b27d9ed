#include "lab/nightly/device_selection.hpp"

#include <algorithm>
#include <functional>

#include "model/device.hpp"
#include "model/device_identity.hpp"
#include "runner/survey.hpp"

namespace tickproof::nightly {
namespace {

bool is_gpu(const LabDevice& lab_device) {
    return lab_device.device.kind == DeviceKind::gpu;
}

// One driver lists a card once, though its slices may share an address. Two drivers may each make up a UUID.
// Under another API, a card counts as another.
bool one_card(const Device& one, const Device& other) {
    return one.api == other.api && one.platform_index != other.platform_index &&
           (same_hardware(one, other) || (!one.pci_address.empty() && one.pci_address == other.pci_address));
}

// Of several drivers for a card, the one that it last ran under goes first, so that installing another does
// not look like a regression.
std::vector<LabDevice> one_entry_a_card(std::vector<LabDevice> lab_devices,
                                        const std::vector<DeviceState>& known) {
    std::ranges::stable_partition(lab_devices, [&](const LabDevice& lab_device) {
        const auto state = std::ranges::find(known, lab_device.key, &DeviceState::key);
        return state != known.end() && state->device.platform == lab_device.device.platform;
    });
    std::vector<LabDevice> cards;
    for (const LabDevice& lab_device : lab_devices) {
        if (std::ranges::none_of(
                cards, [&](const LabDevice& card) { return one_card(card.device, lab_device.device); })) {
            cards.push_back(lab_device);
        }
    }
    return cards;
}

}  // namespace

bool is_wanted(const Device& device, const std::string& wanted) {
    return wanted.empty() || device_matches(device, wanted);
}

DeviceSelection select_devices(const std::vector<LabDevice>& offered, const std::vector<DeviceState>& known,
                               const std::string& wanted) {
    std::vector<LabDevice> matching = offered;
    std::erase_if(matching,
                  [&](const LabDevice& lab_device) { return !is_wanted(lab_device.device, wanted); });

    DeviceSelection selection{.present = one_entry_a_card(matching, known)};
    for (const DeviceState& state : known) {
        if (state.expected() && is_wanted(state.device, wanted) &&
            (matching.empty() || std::ranges::count(offered, state.key, &LabDevice::key) == 0)) {
            selection.absent.push_back({state.key, state.device});
        }
    }
    if (std::ranges::any_of(selection.present, is_gpu) || std::ranges::any_of(selection.absent, is_gpu)) {
        std::erase_if(selection.present, std::not_fn(is_gpu));
    } else if (!selection.present.empty()) {
        selection.present.resize(1);
    }
    return selection;
}

}  // namespace tickproof::nightly
