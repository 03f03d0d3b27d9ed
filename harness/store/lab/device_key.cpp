#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>

#include "store/lab/lab_store.hpp"

namespace tickproof {
namespace {

std::string new_device_name(const Device& device) {
    if (device.kind == DeviceKind::cpu) {
        return "cpu";
    }
    if (!device.uuid.empty()) {
        return "uuid-" + device.uuid;
    }
    if (!device.pci_address.empty()) {
        return "pci-" + boost::replace_all_copy(device.pci_address, ":", "-");
    }
    const std::string maker = device.vendor.substr(0, device.vendor.find_first_of(" (,"));
    return fmt::format("{}-{}-{}", name_of(device.kind), maker, device.device_index);
}

// A driver that stops reporting the UUID leaves it in the folder's name.
std::string known_uuid(const DeviceState& state) {
    constexpr std::string_view prefix = "uuid-";
    return state.key.device.starts_with(prefix) ? state.key.device.substr(prefix.size()) : state.device.uuid;
}

// A UUID follows a card from slot to slot, so it outranks the address, and two that differ are two cards.
enum class Likeness { none, slot, uuid };

Likeness likeness(const DeviceState& state, const Device& device) {
    if (const std::string uuid = known_uuid(state); !uuid.empty() && !device.uuid.empty()) {
        return uuid == device.uuid ? Likeness::uuid : Likeness::none;
    }
    const bool same_slot = !device.pci_address.empty() && device.pci_address == state.device.pci_address;
    return same_slot ? Likeness::slot : Likeness::none;
}

}  // namespace

DeviceKey LabStore::key_for(const std::string& host, const Device& device) const {
    if (device.kind != DeviceKind::cpu) {
        const std::vector<DeviceState> known = states(host);
        // Of the cards that a slot has held, the one that was measured last.
        const auto best = std::ranges::max_element(known, {}, [&](const DeviceState& state) {
            const bool seen = state.latest && state.latest->has_run();
            return std::tuple(likeness(state, device), !state.retired, seen ? state.latest->id : "");
        });
        if (best != known.end() && likeness(*best, device) != Likeness::none) {
            return best->key;
        }
    }
    return {host, new_device_name(device)};
}

std::string this_host() {
    if (const char* node = std::getenv("SLURMD_NODENAME"); node != nullptr && *node != '\0') {
        return node;
    }
    utsname names{};
    uname(&names);
    return names.nodename;
}

}  // namespace tickproof
