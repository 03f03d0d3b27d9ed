#include "lab/earlier_nights.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lab/store/lab_store.hpp"
#include "lab/store/layout.hpp"
#include "model/error.hpp"
#include "system/files.hpp"

namespace tickproof {

Nights earlier_nights(const Side& baseline, const Side& candidate, std::vector<std::string>& notices) {
    // STORE/hosts/HOST/DEVICE/nights/ID/run
    const std::filesystem::path run = std::filesystem::canonical(baseline.front().source);
    const std::filesystem::path device = run.parent_path().parent_path().parent_path();
    const std::filesystem::path root = device.parent_path().parent_path().parent_path();
    const DeviceKey key{layout::text_of_folder(device.parent_path().filename().string()).value_or(""),
                        layout::text_of_folder(device.filename().string()).value_or("")};
    if (!present(root / layout::store_file)) {
        return {};
    }
    Nights nights;
    try {
        nights = LabStore::open(root).nights(key, notices);
    } catch (const Error& error) {
        notices.push_back(fmt::format("The device's earlier nights are left out: {}.", error.what()));
    }
    std::erase_if(nights, [&](const Night& night) {
        const std::string& started = night.has_run() ? night.summary.manifest.started : night.when;
        return std::ranges::any_of(candidate,
                                   [&](const JudgedRun& later) { return started >= later.manifest.started; });
    });
    return nights;
}

}  // namespace tickproof
