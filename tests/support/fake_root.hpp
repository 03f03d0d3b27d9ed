#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "system/files.hpp"

namespace tickproof {

// A machine's files under a temporary root.
class FakeRoot {
public:
    const std::filesystem::path& path() const { return folder_.path(); }

    void write(const std::filesystem::path& file, const std::string& text) const {
        const auto target = path() / file.relative_path();
        std::filesystem::create_directories(target.parent_path());
        std::ofstream(target, std::ios::binary) << text << '\n';
    }

    void add_library(const std::filesystem::path& file, int bits = 64) const {
        write(file, std::string("\177ELF") + (bits == 64 ? '\2' : '\1'));
    }

    void add_pci_device(const std::string& address, const std::string& device_class,
                        const std::string& vendor, const std::string& device = "0x0001") const {
        const std::filesystem::path folder = "sys/bus/pci/devices/" + address;
        write(folder / "class", device_class);
        write(folder / "vendor", vendor);
        write(folder / "device", device);
    }

private:
    ScratchFolder folder_;
};

}  // namespace tickproof
