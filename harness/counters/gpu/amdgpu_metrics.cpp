#include "counters/gpu/amdgpu_metrics.hpp"

#include <cstring>
#include <string_view>

#include "system/sysfs.hpp"

namespace tickproof {
namespace {

// What the table's revisions hold between them.
struct AmdgpuFields {
    std::optional<std::uint64_t> energy_steps;
    std::optional<std::uint64_t> hotspot_celsius;
    std::optional<std::uint64_t> chip_status;   // bits that each chip defines in its own way
    std::optional<std::uint64_t> named_status;  // 32 bits of power and current, 16 of heat, 16 of others
    AmdgpuMetrics::Residencies residencies;
};

// A field that the card does not fill is all ones.
std::optional<std::uint64_t> table_field(std::string_view table, std::size_t offset, std::size_t bytes) {
    if (offset + bytes > table.size() ||
        table.substr(offset, bytes).find_first_not_of('\xFF') == std::string_view::npos) {
        return std::nullopt;
    }
    std::uint64_t value = 0;
    std::memcpy(&value, &table[offset], bytes);
    return value;
}

// From 1.6 to 1.8 the energy is followed by a time stamp and then the residencies.
AmdgpuFields energy_and_residencies(std::string_view table, std::size_t energy_at) {
    AmdgpuFields fields{.energy_steps = table_field(table, energy_at, 8)};
    for (std::size_t index = 0; index < fields.residencies.size(); ++index) {
        fields.residencies.at(index) = table_field(table, energy_at + 16 + 4 * index, 4);
    }
    return fields;
}

// 1.9 is a packed list. Each attribute is 64 bits that give its type, id and length, and then its values.
AmdgpuFields listed_attributes(std::string_view table) {
    constexpr std::uint64_t energy_id = 7;
    constexpr std::uint64_t first_residency_id = 9;
    AmdgpuFields fields;
    std::size_t offset = 8;
    for (std::uint64_t left = table_field(table, 4, 4).value_or(0); left > 0; --left) {
        const std::optional<std::uint64_t> code = table_field(table, offset, 8);
        if (!code) {
            return {};
        }
        const std::uint64_t id = (*code >> 10U) & 0x3FFU;
        const std::size_t bytes = std::size_t{1} << ((*code >> 21U) & 3U);
        const std::optional<std::uint64_t> value = table_field(table, offset + 8, bytes);
        if (id == energy_id) {
            fields.energy_steps = value;
        } else if (id >= first_residency_id && id < first_residency_id + fields.residencies.size()) {
            fields.residencies.at(id - first_residency_id) = value;
        }
        offset += 8 + bytes * (*code & 0x3FFU);
    }
    return table_field(table, 0, 2) == offset && offset <= table.size() ? fields : AmdgpuFields{};
}

AmdgpuFields amdgpu_fields(std::string_view table) {
    if (table_field(table, 2, 1) != 1U) {
        return {};
    }
    switch (table_field(table, 3, 1).value_or(0)) {
        case 1:
        case 2:
            return {.energy_steps = table_field(table, 24, 8), .chip_status = table_field(table, 68, 4)};
        case 3:
            return {.energy_steps = table_field(table, 24, 8),
                    .hotspot_celsius = table_field(table, 6, 2),
                    .chip_status = table_field(table, 68, 4),
                    .named_status = table_field(table, 112, 8)};
        // These two have a status as well, but the kernel always writes zero there.
        case 4:
            return {.energy_steps = table_field(table, 24, 8)};
        case 5:
            return {.energy_steps = table_field(table, 88, 8)};
        case 6:
            return energy_and_residencies(table, 16);
        case 7:
        case 8:
            return energy_and_residencies(table, 24);
        case 9:
            return listed_attributes(table);
        default:
            return {};
    }
}

// RDNA3 and RDNA4 set the hotspot's bit even when cold, so it needs the temperature to confirm it.
std::optional<unsigned> named_throttles(std::uint64_t status, std::optional<std::uint64_t> hotspot_celsius,
                                        std::optional<std::int64_t> limit_mc) {
    constexpr std::uint64_t hotspot_bit = std::uint64_t{1} << 36U;
    // The firmware holds a throttled hotspot at its limit. Cards run unthrottled ten degrees below it.
    constexpr std::int64_t near_limit_mc = 5000;
    const bool can_confirm = hotspot_celsius && limit_mc > 0;
    if (!can_confirm && status == hotspot_bit) {
        return std::nullopt;
    }
    if (!can_confirm || static_cast<std::int64_t>(*hotspot_celsius) * 1000 < *limit_mc - near_limit_mc) {
        status &= ~hotspot_bit;
    }
    return throttle_bit(Throttle::power, (status & 0xFFFF'FFFFU) != 0) |
           throttle_bit(Throttle::thermal, ((status >> 32U) & 0xFFFFU) != 0) |
           throttle_bit(Throttle::other, status >> 48U != 0);
}

std::optional<unsigned> throttles_between(const AmdgpuMetrics::Residencies& before,
                                          const AmdgpuMetrics::Residencies& now) {
    constexpr std::array reasons{Throttle::thermal, Throttle::power, Throttle::thermal, Throttle::thermal,
                                 Throttle::thermal};
    // Of the ticks. A limit that held for fewer cannot move a time by the finest tolerance, 1%.
    constexpr double least_held_share = 0.01;
    const auto growth = [&](std::size_t index) {
        return before.at(index) && now.at(index) >= before.at(index)
                   ? std::optional(static_cast<double>(*now.at(index) - *before.at(index)))
                   : std::nullopt;
    };
    const std::optional<double> ticks = growth(0);
    std::optional<unsigned> throttles;
    for (std::size_t index = 0; ticks && index < reasons.size(); ++index) {
        if (const std::optional<double> held = growth(index + 1)) {
            throttles =
                throttles.value_or(0) | throttle_bit(reasons.at(index), *held > least_held_share * *ticks);
        }
    }
    return throttles;
}

}  // namespace

void AmdgpuMetrics::read(Telemetry& reading) {
    constexpr double energy_step_mj = 0.015259;
    std::array<char, 4096> page{};
    const AmdgpuFields fields = amdgpu_fields(sysfs::head(table_, page));
    if (fields.energy_steps) {
        reading.energy_mj =
            static_cast<std::int64_t>(static_cast<double>(*fields.energy_steps) * energy_step_mj);
    }
    if (fields.named_status) {
        reading.throttles =
            named_throttles(*fields.named_status, fields.hotspot_celsius, sysfs::number(hotspot_limit_));
    } else if (fields.chip_status) {
        reading.throttles = throttle_bit(Throttle::other, *fields.chip_status != 0);
    } else if (fields.residencies.front()) {
        reading.throttles = throttles_since_last(fields.residencies);
    }
}

// Two readings within one tick of the firmware have the same answer.
std::optional<unsigned> AmdgpuMetrics::throttles_since_last(const Residencies& now) {
    if (now.front() != last_.front()) {
        last_throttles_ = throttles_between(last_, now);
        last_ = now;
    }
    return last_throttles_;
}

}  // namespace tickproof
