#include "tools/doctor/drivers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "system/installed_drivers.hpp"
#include "system/shell.hpp"
#include "system/unused_gpus.hpp"

namespace tickproof {
namespace {

std::string without_links(const std::filesystem::path& path) {
    std::error_code unreadable;
    return std::filesystem::weakly_canonical(path, unreadable);
}

bool was_mapped(const Inventory& inventory, const IcdFile& file) {
    return file.library && std::ranges::count(inventory.libraries, without_links(*file.library)) > 0;
}

std::vector<IcdFile> selected_drivers(const std::filesystem::path& selection,
                                      const std::filesystem::path& root) {
    // A bare file name is looked for among the system's first.
    for (const auto& place :
         {selection.has_parent_path() ? selection : system_icd_folder / selection, selection}) {
        if (auto files = read_icd_files(place, root); !files.empty()) {
            return files;
        }
    }
    if (const auto library = find_linkable_library(selection, root)) {
        return {{.names = selection, .library = library}};
    }
    return {};
}

Observation check_icd_file(const Inventory& inventory, const IcdFile& file,
                           const std::filesystem::path& root) {
    const std::string path = file.path;
    const std::string origin = path.empty() ? "" : fmt::format(" ({})", path);
    if (was_mapped(inventory, file)) {
        return {"drivers", fmt::format("{} is loaded{}.", file.library->string(), origin)};
    }
    if (file.library) {
        return {"drivers", fmt::format("{}{} gave no platform.", file.library->string(), origin),
                fmt::format("It may have no device here, or lack a library: see `ldd {}`.",
                            shell_word(file.library->string()))};
    }
    const std::string symptom = fmt::format("{} names '{}', which is missing.", path, file.names);
    if (const auto moved = find_installed_library(std::filesystem::path(file.names).filename(), root)) {
        return {"drivers", symptom,
                fmt::format("Point it at the library with `echo {} | {} {}`.", shell_word(moved->string()),
                            as_root("tee"), shell_word(path))};
    }
    return {"drivers", symptom,
            fmt::format("Install that driver again, or remove the file with `{} {}`.", as_root("rm"),
                        shell_word(path))};
}

std::string advise_installing_a_driver() {
    return fmt::format("Install the GPU's driver, or one for the CPU with `{} pocl-opencl-icd`.",
                       as_root("apt-get install"));
}

// Toolkits bring loaders of their own, which can ignore the environment without a word.
std::optional<std::string> advise_system_loader(const Inventory& inventory,
                                                const std::filesystem::path& root) {
    const auto loader = find_system_library("libOpenCL.so.1", root);
    if (!loader) {
        return fmt::format("Install the distribution's loader with `{} ocl-icd-libopencl1`.",
                           as_root("apt-get install"));
    }
    if (without_links(*loader) == inventory.loader) {
        return std::nullopt;
    }
    return fmt::format(
        "Put the distribution's loader first with `export "
        "LD_LIBRARY_PATH={}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}`.",
        shell_word(loader->parent_path().string()));
}

// A selection replaces the system's folder, so a driver that only the folder names proves it ignored.
std::optional<IcdFile> driver_outside(const std::vector<IcdFile>& selected, const Inventory& inventory,
                                      const std::filesystem::path& root) {
    for (const IcdFile& file : read_icd_files(system_icd_folder, root)) {
        const auto is_same = [&](const IcdFile& other) {
            return other.library && without_links(*other.library) == without_links(*file.library);
        };
        if (was_mapped(inventory, file) && std::ranges::none_of(selected, is_same)) {
            return file;
        }
    }
    return std::nullopt;
}

Observation explain_ignored_layer(const std::string& layer, const Inventory& inventory,
                                  const std::filesystem::path& root) {
    const auto library = find_linkable_library(layer, root);
    if (!library) {
        return {"loader", fmt::format("OPENCL_LAYERS names {}, which is not a library here.", layer),
                "Correct the path, or run `unset OPENCL_LAYERS`."};
    }
    return {"loader", fmt::format("The loader ignored the layer {}.", layer),
            advise_system_loader(inventory, root)
                .value_or(fmt::format("It may be no layer, or lack a library: see `ldd {}`.",
                                      shell_word(library->string())))};
}

}  // namespace

Checkup check_devices(const Inventory& inventory, const std::filesystem::path& root) {
    Checkup checkup;
    for (const Device& device : inventory.devices) {
        checkup.push_back(
            {"devices",
             fmt::format("{}:{} {} ({}{}{}) on {}, driver {}.", device.platform_index, device.device_index,
                         device.name, name_of(device.kind), device.pci_address.empty() ? "" : " at ",
                         device.pci_address, device.platform, device.driver_version)});
    }
    const std::string remedy = advise_installing_a_driver() +
                               " If it is installed, it may lack a cache that it can write: try `export "
                               "XDG_CACHE_HOME=$(mktemp -d)`.";
    // Mesa registers such platforms on most machines, so they are a gap only when there is nothing else.
    for (const std::string& platform : inventory.empty_platforms) {
        checkup.push_back({"devices", fmt::format("The platform {} has no device.", platform),
                           inventory.devices.empty() ? advise_enabling(platform).value_or(remedy) : ""});
    }
    for (const UnusedGpu& gpu : find_unused_gpus(inventory.devices, root)) {
        checkup.push_back({"devices", gpu.description, gpu.remedy});
    }
    return checkup;
}

Checkup check_drivers(const Inventory& inventory, const std::string& selection,
                      const std::filesystem::path& root) {
    Checkup checkup;
    const std::vector<IcdFile> files =
        selection.empty() ? read_icd_files(system_icd_folder, root) : selected_drivers(selection, root);
    for (const IcdFile& file : files) {
        checkup.push_back(check_icd_file(inventory, file, root));
    }
    if (files.empty() && !selection.empty()) {
        checkup.push_back({"drivers", fmt::format("The selection {} holds no driver.", selection),
                           "Correct the path in --driver or OCL_ICD_VENDORS."});
    } else if (files.empty() && inventory.devices.empty()) {
        checkup.push_back({"drivers", fmt::format("No driver is registered in {}.", system_icd_folder),
                           advise_installing_a_driver()});
    }

    if (!inventory.loader.empty()) {
        checkup.push_back({"loader", inventory.loader});
    }
    if (const auto stray = selection.empty() ? std::nullopt : driver_outside(files, inventory, root)) {
        checkup.push_back(
            {"loader",
             fmt::format("The loader ignored OCL_ICD_VENDORS, which selects {}, and loaded {}.", selection,
                         stray->library->string()),
             advise_system_loader(inventory, root)
                 .value_or("Give it a folder of .icd files, and run `unset OCL_ICD_FILENAMES`.")});
    }
    for (const std::string& layer : inventory.ignored_layers) {
        checkup.push_back(explain_ignored_layer(layer, inventory, root));
    }
    return checkup;
}

}  // namespace tickproof
