#include "system/disturbances.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "model/units.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

std::vector<std::string> words_of_line(const std::string& line) {
    std::istringstream stream(line);
    return {std::istream_iterator<std::string>(stream), {}};
}

// Whatever follows the digits, such as a unit, is ignored.
std::optional<std::int64_t> leading_number(const std::optional<std::string>& text) {
    return text ? std::optional<std::int64_t>(std::strtoll(text->c_str(), nullptr, 10)) : std::nullopt;
}

// A line of numa_maps: "7f00 default anon=3 dirty=3 N0=2 N1=1 kernelpagesize_kB=4".
void add_anonymous_mapping(const std::string& line, std::map<int, std::int64_t>& bytes_by_node) {
    if (line.find(" anon=") == std::string::npos) {
        return;
    }
    const std::int64_t page_bytes = kibibyte * *leading_number(line.substr(line.rfind('=') + 1));
    for (const std::string& word : words_of_line(line)) {
        const std::size_t equals = word.find('=');
        if (word.starts_with('N') && equals != std::string::npos) {
            bytes_by_node[static_cast<int>(*leading_number(word.substr(1)))] +=
                page_bytes * *leading_number(word.substr(equals + 1));
        }
    }
}

}  // namespace

std::optional<std::int64_t> interrupts_served(std::optional<int> cpu, const std::filesystem::path& root) {
    std::ifstream file(root / "proc/interrupts");
    std::string line;
    std::getline(file, line);
    // Offline CPUs have no column.
    const std::vector<std::string> columns = words_of_line(line);
    std::optional<std::int64_t> total;
    while (std::getline(file, line)) {
        const std::vector<std::string> words = words_of_line(line);
        // The rows ERR and MIS have one number for the whole machine.
        if (words.size() <= columns.size() + 1) {
            continue;
        }
        for (std::size_t column = 0; column < columns.size(); ++column) {
            if (!cpu || columns[column] == "CPU" + std::to_string(*cpu)) {
                total = total.value_or(0) + *leading_number(words[column + 1]);
            }
        }
    }
    return total;
}

std::optional<double> PagePlacement::remote_share(int node) const {
    double all = 0;
    double remote = 0;
    for (const auto& [holder, bytes] : bytes_by_node) {
        all += static_cast<double>(bytes);
        remote += holder == node ? 0 : static_cast<double>(bytes);
    }
    return all > 0 ? std::optional(remote / all) : std::nullopt;
}

PagePlacement page_placement(const std::filesystem::path& process) {
    PagePlacement placement;
    std::ifstream maps(process / "numa_maps");
    for (std::string line; std::getline(maps, line);) {
        add_anonymous_mapping(line, placement.bytes_by_node);
    }
    const auto all = leading_number(sysfs::field(process / "smaps_rollup", "Anonymous"));
    const auto huge = leading_number(sysfs::field(process / "smaps_rollup", "AnonHugePages"));
    if (all && huge && *all > 0) {
        placement.huge_share = static_cast<double>(*huge) / static_cast<double>(*all);
    }
    return placement;
}

PageAllocations page_allocations(const std::filesystem::path& root) {
    const auto statistic = [&root](std::string_view key) {
        return leading_number(sysfs::field(root / "proc/vmstat", key, ' '));
    };
    return {statistic("numa_local"), statistic("numa_other"), statistic("thp_fault_alloc")};
}

std::optional<std::int64_t> last_level_cache_bytes(int cpu, const std::filesystem::path& root) {
    std::optional<std::int64_t> largest;
    for (const auto& cache :
         sysfs::entries(root / "sys/devices/system/cpu" / ("cpu" + std::to_string(cpu)) / "cache")) {
        if (const auto size = leading_number(sysfs::text(cache / "size"))) {
            largest = std::max(largest.value_or(0), *size * kibibyte);
        }
    }
    return largest;
}

}  // namespace tickproof
