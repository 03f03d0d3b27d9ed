#include "counters/perf/libpfm.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <perfmon/pfmlib_perf_event.h>

#include <algorithm>
#include <cstdlib>
#include <set>

namespace tickproof {
namespace {

std::vector<pfm_pmu_info_t> libpfm_pmus() {
    initialise_libpfm();
    // A newer library has more PMUs than the header that this was built with.
    constexpr int most_pmus = 4 * PFM_PMU_MAX;
    std::vector<pfm_pmu_info_t> pmus;
    for (int id = 0; id < most_pmus; ++id) {
        pfm_pmu_info_t pmu{.size = sizeof pmu};
        if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &pmu) == PFM_SUCCESS) {
            pmus.push_back(pmu);
        }
    }
    return pmus;
}

bool is_on_this_machine(int event_index) {
    pfm_event_info_t event{.size = sizeof event};
    pfm_pmu_info_t pmu{.size = sizeof pmu};
    return pfm_get_event_info(event_index, PFM_OS_NONE, &event) == PFM_SUCCESS &&
           pfm_get_pmu_info(event.pmu, &pmu) == PFM_SUCCESS && pmu.is_present != 0;
}

bool has_raw_encoding(const std::string& name) {
    std::array<std::uint64_t, 8> codes{};
    pfm_pmu_encode_arg_t request{.codes = codes.data(), .size = sizeof request, .count = codes.size()};
    return pfm_get_os_event_encoding(name.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &request) == PFM_SUCCESS;
}

using SeenEvents = std::set<std::pair<std::string, int>>;  // name and number of attributes

// Listing attributes is slow, and every box of a PMU repeats the same events.
void add_libpfm_names(int event_index, SeenEvents& seen, std::set<std::string>& names) {
    pfm_event_info_t event{.size = sizeof event};
    if (pfm_get_event_info(event_index, PFM_OS_NONE, &event) != PFM_SUCCESS ||
        !seen.emplace(event.name, event.nattrs).second) {
        return;
    }
    names.insert(event.name);
    for (int index = 0; index < event.nattrs; ++index) {
        pfm_event_attr_info_t attribute{.size = sizeof attribute};
        if (pfm_get_event_attr_info(event_index, index, PFM_OS_NONE, &attribute) == PFM_SUCCESS &&
            attribute.type == PFM_ATTR_UMASK) {
            names.insert(fmt::format("{}.{}", event.name, attribute.name));
        }
    }
}

}  // namespace

void initialise_libpfm() {
    [[maybe_unused]] static const pfm_err_t once = [] {
        // The tables of other CPUs tell a misspelt name from one that only this machine lacks.
        constexpr const char* every_cpu = "LIBPFM_ENCODE_INACTIVE";
        setenv(every_cpu, "1", 1);
        const pfm_err_t status = pfm_initialize();
        unsetenv(every_cpu);
        return status;
    }();
}

std::optional<Encoding> libpfm_encoding(const std::string& name) {
    initialise_libpfm();
    perf_event_attr attributes{};
    pfm_perf_encode_arg_t request{.attr = &attributes, .size = sizeof request};
    // Another CPU's event would open, and count something else.
    if (pfm_get_os_event_encoding(name.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) !=
            PFM_SUCCESS ||
        !is_on_this_machine(request.idx)) {
        return std::nullopt;
    }
    return Encoding{.type = attributes.type,
                    .config = {attributes.config, attributes.config1, attributes.config2},
                    .exclude_user = attributes.exclude_user != 0,
                    .exclude_kernel = attributes.exclude_kernel != 0};
}

bool libpfm_knows_on_any_cpu(const std::string& name) {
    return std::ranges::any_of(libpfm_pmus(), [&](const pfm_pmu_info_t& pmu) {
        // The raw PMU takes "r" and a digit, whatever follows.
        return pmu.pmu != PFM_PMU_PERF_EVENT_RAW &&
               has_raw_encoding(boost::contains(name, "::") ? name : fmt::format("{}::{}", pmu.name, name));
    });
}

bool libpfm_recognises_this_cpu() {
    return std::ranges::any_of(libpfm_pmus(), [](const pfm_pmu_info_t& pmu) {
        return pmu.is_present != 0 && pmu.type == PFM_PMU_TYPE_CORE && pmu.pmu != PFM_PMU_INTEL_X86_ARCH;
    });
}

// By name, because the type of its energy PMU is uncore too.
bool libpfm_recognises_this_uncore() {
    return std::ranges::any_of(libpfm_pmus(), [](const pfm_pmu_info_t& pmu) {
        return pmu.is_present != 0 && boost::contains(pmu.name, "_unc_");
    });
}

std::vector<std::string> libpfm_names() {
    SeenEvents seen;
    std::set<std::string> names;
    for (const pfm_pmu_info_t& pmu : libpfm_pmus()) {
        for (int event = pmu.first_event; event != -1; event = pfm_get_event_next(event)) {
            add_libpfm_names(event, seen, names);
        }
    }
    std::vector<std::string> lowered;
    lowered.reserve(names.size());
    for (const std::string& name : names) {
        lowered.push_back(boost::to_lower_copy(name));
    }
    return lowered;
}

}  // namespace tickproof
