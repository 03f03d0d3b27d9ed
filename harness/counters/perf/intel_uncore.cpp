#include "counters/perf/intel_uncore.hpp"

#include <algorithm>
#include <array>

namespace tickproof {
namespace {

// Whole configs: the event in bits 0-7, the umask in 8-15, and its extension from 32.
struct UncoreEvent {
    std::string_view name;
    std::uint64_t ice_lake;
    std::uint64_t sapphire_rapids;
};

constexpr auto uncore_events = std::to_array<UncoreEvent>({
    {"unc_cha_clockticks", 0x0, 0x1},
    {"unc_cha_dir_update.ha", 0x154, 0x154},
    {"unc_cha_dir_update.tor", 0x254, 0x254},
    {"unc_cha_requests.invitoe", 0x3050, 0x3050},
    {"unc_cha_requests.invitoe_local", 0x1050, 0x1050},
    {"unc_cha_requests.reads", 0x350, 0x350},
    {"unc_cha_requests.reads_local", 0x150, 0x150},
    {"unc_cha_requests.reads_remote", 0x250, 0x250},
    {"unc_cha_requests.writes", 0xc50, 0xc50},
    {"unc_cha_requests.writes_local", 0x450, 0x450},
    {"unc_cha_requests.writes_remote", 0x850, 0x850},
    {"unc_cha_tor_inserts.ia", 0xc001ff'00000135, 0xc001ff'00000135},
    {"unc_cha_tor_inserts.ia_hit", 0xc001fd'00000135, 0xc001fd'00000135},
    {"unc_cha_tor_inserts.ia_miss", 0xc001fe'00000135, 0xc001fe'00000135},
    {"unc_cha_tor_inserts.ia_miss_crd", 0xc80ffe'00000135, 0xc80ffe'00000135},
    {"unc_cha_tor_inserts.ia_miss_drd", 0xc817fe'00000135, 0xc817fe'00000135},
    {"unc_cha_tor_inserts.ia_miss_drd_ddr", 0xc81786'00000135, 0xc81786'00000135},
    {"unc_cha_tor_inserts.ia_miss_drd_local", 0xc816fe'00000135, 0xc816fe'00000135},
    {"unc_cha_tor_inserts.ia_miss_drd_pmm", 0xc8178a'00000135, 0xc8178a'00000135},
    {"unc_cha_tor_inserts.ia_miss_drd_pref", 0xc897fe'00000135, 0xc897fe'00000135},
    {"unc_cha_tor_inserts.ia_miss_drd_remote", 0xc8177e'00000135, 0xc8177e'00000135},
    {"unc_cha_tor_inserts.ia_miss_rfo", 0xc807fe'00000135, 0xc807fe'00000135},
    {"unc_cha_tor_inserts.io", 0xc001ff'00000435, 0xc001ff'00000435},
    {"unc_cha_tor_inserts.io_hit", 0xc001fd'00000435, 0xc001fd'00000435},
    {"unc_cha_tor_inserts.io_itom", 0xcc43ff'00000435, 0xcc43ff'00000435},
    {"unc_cha_tor_inserts.io_itomcachenear", 0xcd43ff'00000435, 0xcd43ff'00000435},
    {"unc_cha_tor_inserts.io_miss", 0xc001fe'00000435, 0xc001fe'00000435},
    {"unc_cha_tor_inserts.io_pcirdcur", 0xc8f3ff'00000435, 0xc8f3ff'00000435},
    {"unc_cha_tor_occupancy.ia", 0xc001ff'00000136, 0xc001ff'00000136},
    {"unc_cha_tor_occupancy.ia_hit", 0xc001fd'00000136, 0xc001fd'00000136},
    {"unc_cha_tor_occupancy.ia_miss", 0xc001fe'00000136, 0xc001fe'00000136},
    {"unc_cha_tor_occupancy.ia_miss_crd", 0xc80ffe'00000136, 0xc80ffe'00000136},
    {"unc_cha_tor_occupancy.ia_miss_drd", 0xc817fe'00000136, 0xc817fe'00000136},
    {"unc_cha_tor_occupancy.ia_miss_drd_ddr", 0xc81786'00000136, 0xc81786'00000136},
    {"unc_cha_tor_occupancy.ia_miss_drd_local", 0xc816fe'00000136, 0xc816fe'00000136},
    {"unc_cha_tor_occupancy.ia_miss_drd_pmm", 0xc8178a'00000136, 0xc8178a'00000136},
    {"unc_cha_tor_occupancy.ia_miss_drd_pref", 0xc897fe'00000136, 0xc897fe'00000136},
    {"unc_cha_tor_occupancy.ia_miss_drd_remote", 0xc8177e'00000136, 0xc8177e'00000136},
    {"unc_cha_tor_occupancy.ia_miss_rfo", 0xc807fe'00000136, 0xc807fe'00000136},
    {"unc_cha_tor_occupancy.io", 0xc001ff'00000436, 0xc001ff'00000436},
    {"unc_cha_tor_occupancy.io_hit", 0xc001fd'00000436, 0xc001fd'00000436},
    {"unc_cha_tor_occupancy.io_itom", 0xcc43ff'00000436, 0xcc43ff'00000436},
    {"unc_cha_tor_occupancy.io_miss", 0xc001fe'00000436, 0xc001fe'00000436},
    {"unc_cha_tor_occupancy.io_pcirdcur", 0xc8f3ff'00000436, 0xc8f3ff'00000436},
    {"unc_m2m_clockticks", 0x0, 0x1},
    {"unc_m2m_directory_update.any", 0x12e, 0x3'00000121},
    {"unc_m_act_count.all", 0xb01, 0xff02},
    {"unc_m_cas_count.all", 0x3f04, 0xff05},
    {"unc_m_cas_count.rd", 0xf04, 0xcf05},
    {"unc_m_cas_count.rd_pre_reg", 0x204, 0xc205},
    {"unc_m_cas_count.rd_pre_underfill", 0x804, 0xc805},
    {"unc_m_cas_count.rd_reg", 0x104, 0xc105},
    {"unc_m_cas_count.rd_underfill", 0x404, 0xc405},
    {"unc_m_cas_count.wr", 0x3004, 0xf005},
    {"unc_m_cas_count.wr_nonpre", 0x1004, 0xd005},
    {"unc_m_cas_count.wr_pre", 0x2004, 0xe005},
    {"unc_m_clockticks", 0x0, 0x101},
    {"unc_m_pmm_wpq_occupancy.all", 0x1e4, 0x3e4},
    {"unc_m_pre_count.all", 0x1c02, 0xff03},
    {"unc_m_pre_count.pgt", 0x1002, 0x8803},
    {"unc_m_pre_count.rd", 0x402, 0x1103},
    {"unc_m_pre_count.wr", 0x802, 0x2203},
    {"unc_m_rpq_inserts.pch0", 0x110, 0x110},
    {"unc_m_rpq_inserts.pch1", 0x210, 0x210},
    {"unc_m_rpq_occupancy_pch0", 0x80, 0x80},
    {"unc_m_rpq_occupancy_pch1", 0x81, 0x81},
    {"unc_m_wpq_inserts.pch0", 0x120, 0x120},
    {"unc_m_wpq_inserts.pch1", 0x220, 0x220},
    {"unc_m_wpq_occupancy_pch0", 0x82, 0x82},
    {"unc_m_wpq_occupancy_pch1", 0x83, 0x83},
    {"unc_upi_clockticks", 0x1, 0x1},
    {"unc_upi_rxl_flits.all_data", 0xf03, 0xf03},
    {"unc_upi_rxl_flits.non_data", 0x9703, 0x9703},
    {"unc_upi_txl_flits.all_data", 0xf02, 0xf02},
    {"unc_upi_txl_flits.non_data", 0x9702, 0x9702},
});

constexpr auto uncore_families = std::to_array<std::pair<const char*, const char*>>({
    {"unc_cha_", "uncore_cha"},
    {"unc_i_", "uncore_irp"},
    {"unc_iio_", "uncore_iio"},
    {"unc_m_", "uncore_imc"},
    {"unc_m2m_", "uncore_m2m"},
    {"unc_m2p_", "uncore_m2pcie"},
    {"unc_m3upi_", "uncore_m3upi"},
    {"unc_mdf_", "uncore_mdf"},
    {"unc_p_", "uncore_pcu"},
    {"unc_u_", "uncore_ubox"},
    {"unc_upi_", "uncore_upi"},
});

}  // namespace

std::optional<std::string> intel_uncore_family(const std::string& name) {
    for (const auto& [prefix, family] : uncore_families) {
        if (name.starts_with(prefix)) {
            return family;
        }
    }
    return std::nullopt;
}

std::optional<std::uint64_t> intel_uncore_config(std::string name, const CpuModel& cpu) {
    std::ranges::replace(name, ':', '.');
    const auto* const event = std::ranges::find(uncore_events, name, &UncoreEvent::name);
    if (event == uncore_events.end() || !(cpu.is_ice_lake_server() || cpu.is_sapphire_rapids())) {
        return std::nullopt;
    }
    return cpu.is_sapphire_rapids() ? event->sapphire_rapids : event->ice_lake;
}

std::vector<std::string> intel_uncore_names() {
    std::vector<std::string> names;
    names.reserve(uncore_events.size());
    for (const UncoreEvent& event : uncore_events) {
        names.emplace_back(event.name);
    }
    return names;
}

}  // namespace tickproof
