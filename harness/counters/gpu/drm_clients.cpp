#include "counters/gpu/drm_clients.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>
#include <utility>

#include "system/files.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

using std::filesystem::path;

std::int64_t leading_number(const std::string& text) {
    return std::strtoll(text.c_str(), nullptr, 10);
}

std::string link_text(const path& link) {
    std::error_code unreadable;
    return std::filesystem::read_symlink(link, unreadable);
}

// The first PID namespace has a fixed inode. Any other shows only its own processes.
bool in_first_pid_namespace(const path& root) {
    return link_text(root / "proc/self/ns/pid") == "pid:[4026531836]";
}

// This process and the run's other workers, which take turns on the card.
bool is_of_this_run(const path& process) {
    const path self = process.parent_path() / "self";
    const std::optional<std::string> parent = sysfs::field(self / "status", "PPid");
    return process.filename() == link_text(self) ||
           (parent && sysfs::field(process / "status", "PPid") == parent &&
            link_text(process / "exe") == link_text(self / "exe"));
}

std::map<std::string, std::string> drm_keys(const path& fdinfo) {
    std::map<std::string, std::string> keys;
    std::ifstream stream(fdinfo);
    for (std::string line; std::getline(stream, line);) {
        if (const std::size_t colon = line.find(':');
            line.starts_with("drm-") && colon != std::string::npos) {
            std::istringstream(line.substr(colon + 1)) >> keys[line.substr(0, colon)];
        }
    }
    return keys;
}

// ROCm names a card by an id of its own. Empty for a card that it does not serve.
std::optional<std::int64_t> kfd_gpu_id(const path& kfd, const std::string& pci_address) {
    for (const path& node : sysfs::entries(kfd / "topology/nodes")) {
        const auto property = [&](const char* key) {
            return leading_number(sysfs::field(node / "properties", key, ' ').value_or(""));
        };
        const std::int64_t place = property("location_id");
        if (fmt::format("{:04x}:{:02x}:{:02x}.{:x}", property("domain"), place >> 8, (place >> 3) & 0x1F,
                        place & 7) == pci_address) {
            return sysfs::number(node / "gpu_id");
        }
    }
    return std::nullopt;
}

// One pass over the machine's processes.
class DrmScan {
public:
    DrmScan(std::string pci_address, path root)
        : pci_address_(std::move(pci_address)), root_(std::move(root)) {}

    DrmAccounts run(std::int64_t now_ns) {
        // With hidepid, other users' processes are not even listed, and the first process is one of those.
        accounts_ = {.time_ns = now_ns,
                     .partly_seen = !in_first_pid_namespace(root_) || !present(root_ / "proc/1")};
        for (const path& process : sysfs::entries(root_ / "proc")) {
            if (leading_number(process.filename()) > 0) {
                add_process(process);
            }
        }
        // amdgpu leaves out the engines that a client never used, but some drivers leave out all.
        const auto any_client = [&](auto condition) {
            return std::ranges::any_of(accounts_.clients,
                                       [&](const auto& it) { return condition(it.second); });
        };
        const bool accounted = any_client([](const DrmClient& client) {
            return !client.engine_ns.empty() || !client.engine_cycles.empty();
        });
        accounts_.partly_seen |=
            !accounted && any_client([](const DrmClient& client) { return !client.ours; });
        accounts_.compute_processes = other_compute_processes();
        return accounts_;
    }

private:
    // What has just ended is not hidden.
    void note_failure(std::error_code error) {
        accounts_.partly_seen |=
            error && error != std::errc::no_such_file_or_directory && error != std::errc::no_such_process;
    }

    void add_process(const path& process) {
        std::error_code error;
        for (std::filesystem::directory_iterator descriptor(process / "fd", error), end;
             !error && descriptor != end; descriptor.increment(error)) {
            std::error_code unreadable;
            const path file = std::filesystem::read_symlink(descriptor->path(), unreadable);
            note_failure(unreadable);
            if (file.parent_path() == "/dev/dri") {
                add_descriptor(process, process / "fdinfo" / descriptor->path().filename(), file.filename());
            } else if (file == "/dev/kfd" && is_of_this_run(process)) {
                own_kfd_processes_.insert(process.filename());
            }
        }
        note_failure(error);
    }

    void add_descriptor(const path& process, const path& fdinfo, const path& node) {
        std::map<std::string, std::string> keys = drm_keys(fdinfo);
        const bool on_the_card = keys.contains("drm-pdev")
                                     ? keys["drm-pdev"] == pci_address_
                                     : present(root_ / "sys/bus/pci/devices" / pci_address_ / "drm" / node);
        if (!on_the_card) {
            return;
        }
        const bool ours = is_of_this_run(process);
        if (!keys.contains("drm-client-id")) {
            accounts_.partly_seen |= !ours && present(fdinfo);
            return;
        }
        DrmClient& client = accounts_.clients[leading_number(keys["drm-client-id"])];
        client.process = static_cast<int>(leading_number(process.filename()));
        client.ours |= ours;
        for (const auto& [key, value] : keys) {
            if (key.starts_with("drm-engine-") && !key.starts_with("drm-engine-capacity-")) {
                client.engine_ns[key] = leading_number(value);
            } else if (key.starts_with("drm-cycles-")) {
                client.engine_cycles[key] = leading_number(value);
            } else if (key.starts_with("drm-total-cycles-")) {
                accounts_.total_cycles = leading_number(value);
            }
        }
    }

    // ROCm lists every process to every user, by its id in the first namespace. In any other namespace ours
    // can be told only by their number.
    int other_compute_processes() const {
        const path kfd = root_ / "sys/class/kfd/kfd";
        const std::optional<std::int64_t> gpu = kfd_gpu_id(kfd, pci_address_);
        if (!gpu) {
            return 0;
        }
        const bool same_ids = in_first_pid_namespace(root_);
        int others = same_ids ? 0 : -static_cast<int>(own_kfd_processes_.size());
        for (const path& process : sysfs::entries(kfd / "proc")) {
            const bool queues_here =
                std::ranges::any_of(sysfs::entries(process / "queues"),
                                    [&](const path& queue) { return sysfs::number(queue / "gpuid") == gpu; });
            const bool ours = same_ids && own_kfd_processes_.contains(process.filename());
            others += queues_here && !ours ? 1 : 0;
        }
        return std::max(others, 0);
    }

    std::string pci_address_;
    path root_;
    DrmAccounts accounts_;
    std::set<std::string> own_kfd_processes_;
};

// Adds each engine's growth to its sum, and says whether there was any. The kernel lets a count step back
// for a while, and its larger value then stands.
bool add_engine_growth(std::map<std::string, std::int64_t>& counts,
                       const std::map<std::string, std::int64_t>& earlier,
                       std::map<std::string, std::int64_t>& sums) {
    for (const auto& [engine, count] : earlier) {
        counts[engine] = std::max(counts[engine], count);
    }
    bool grew = false;
    for (const auto& [engine, count] : counts) {
        const std::int64_t growth = count - (earlier.contains(engine) ? earlier.at(engine) : 0);
        sums[engine] += growth;
        grew = grew || growth > 0;
    }
    return grew;
}

// Engines of one class share the card's cores, so their sum is not divided by their number. Empty when there
// was work and the span is unknown.
std::optional<double> busiest_engine_share(const std::map<std::string, std::int64_t>& sums,
                                           std::int64_t span) {
    std::int64_t most = 0;
    for (const auto& [engine, sum] : sums) {
        most = std::max(most, sum);
    }
    if (span <= 0) {
        return most == 0 ? std::optional(0.0) : std::nullopt;
    }
    return std::min(1.0, static_cast<double>(most) / static_cast<double>(span));
}

}  // namespace

DrmMeter::DrmMeter(std::string pci_address, std::int64_t now_ns, path root)
    : pci_address_(std::move(pci_address)),
      root_(std::move(root)),
      last_(DrmScan(pci_address_, root_).run(now_ns)) {}

GpuUse DrmMeter::since_last(std::int64_t now_ns) {
    DrmAccounts now = DrmScan(pci_address_, root_).run(now_ns);
    DrmClient others;
    std::set<int> working;
    for (auto& [id, client] : now.clients) {
        if (client.ours) {
            continue;
        }
        const DrmClient& earlier = last_.clients[id];  // a new client began at zero
        const bool by_time = add_engine_growth(client.engine_ns, earlier.engine_ns, others.engine_ns);
        if (add_engine_growth(client.engine_cycles, earlier.engine_cycles, others.engine_cycles) || by_time) {
            working.insert(client.process);
        }
    }
    // A driver that gives cycles without the card's clock gives times too.
    const std::optional<double> share =
        now.total_cycles
            ? busiest_engine_share(others.engine_cycles,
                                   *now.total_cycles - last_.total_cycles.value_or(*now.total_cycles))
            : busiest_engine_share(others.engine_ns, now.time_ns - last_.time_ns);
    const GpuUse use{.processes = static_cast<int>(working.size()) + now.compute_processes,
                     .share = now.compute_processes > 0 ? std::nullopt : share,
                     .partly_seen = now.partly_seen};
    last_ = std::move(now);
    return use;
}

}  // namespace tickproof
