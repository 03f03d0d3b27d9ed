#include "lab/nightly/roster.hpp"

#include <algorithm>
#include <functional>

#include "model/hardware.hpp"
#include "runner/survey.hpp"

namespace tickproof::nightly {
namespace {

bool is_gpu(const Seat& seat) {
    return seat.device.kind == DeviceKind::gpu;
}

// One driver lists a card once, though its slices may share an address. Two drivers may each make up a UUID.
bool one_card(const Device& one, const Device& other) {
    return one.platform_index != other.platform_index &&
           (same_hardware(one, other) || (!one.pci_address.empty() && one.pci_address == other.pci_address));
}

// Of several drivers for a card, the one that it last ran under goes first, so that installing another does
// not look like a regression.
std::vector<Seat> one_seat_a_card(std::vector<Seat> seats, const std::vector<DeviceState>& known) {
    std::ranges::stable_partition(seats, [&](const Seat& seat) {
        const auto state = std::ranges::find(known, seat.key, &DeviceState::key);
        return state != known.end() && state->device.platform == seat.device.platform;
    });
    std::vector<Seat> cards;
    for (const Seat& seat : seats) {
        if (std::ranges::none_of(cards,
                                 [&](const Seat& card) { return one_card(card.device, seat.device); })) {
            cards.push_back(seat);
        }
    }
    return cards;
}

}  // namespace

bool is_wanted(const Device& device, const std::string& wanted) {
    return wanted.empty() || device_matches(device, wanted);
}

Roster draw_up_roster(const std::vector<Seat>& offered, const std::vector<DeviceState>& known,
                      const std::string& wanted) {
    std::vector<Seat> matching = offered;
    std::erase_if(matching, [&](const Seat& seat) { return !is_wanted(seat.device, wanted); });

    Roster roster{.present = one_seat_a_card(matching, known)};
    for (const DeviceState& state : known) {
        if (state.expected() && is_wanted(state.device, wanted) &&
            (matching.empty() || std::ranges::count(offered, state.key, &Seat::key) == 0)) {
            roster.absent.push_back({state.key, state.device});
        }
    }
    if (std::ranges::any_of(roster.present, is_gpu) || std::ranges::any_of(roster.absent, is_gpu)) {
        std::erase_if(roster.present, std::not_fn(is_gpu));
    } else if (!roster.present.empty()) {
        roster.present.resize(1);
    }
    return roster;
}

}  // namespace tickproof::nightly
