#include "tools/audit/readers/unpacked_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include "model/error.hpp"
#include "model/units.hpp"
#include "system/files.hpp"

namespace tickproof {

UnpackedFile::UnpackedFile(const std::filesystem::path& path) : path_(path), file_(nullptr, gzclose) {
    std::error_code failure;
    stored_bytes_ = std::filesystem::file_size(path, failure);
    if (failure) {
        throw Error("read " + path_, failure.message(), "Check the path.");
    }
    file_.reset(gzopen(path.c_str(), "rbe"));
    if (!file_) {
        throw Error("read " + path_, last_error(), "Check the file's permissions.");
    }
}

std::string UnpackedFile::next_part(std::uintmax_t limit_bytes) {
    std::string part(mebibyte, '\0');
    const int got = gzread(file_.get(), part.data(), mebibyte);
    int code = Z_OK;
    gzerror(file_.get(), &code);
    if (got < 0 || code != Z_OK) {
        throw Error("read " + path_, code == Z_ERRNO ? last_error() : "its gzip data is damaged or cut short",
                    "Copy or write the file again.");
    }
    part.resize(static_cast<std::size_t>(got));
    given_bytes_ += part.size();
    if (stored_bytes_ > limit_bytes || given_bytes_ > limit_bytes) {
        throw Error("read " + path_,
                    fmt::format("it {}, and the limit is {}",
                                stored_bytes_ > limit_bytes
                                    ? "holds " + show_bytes(static_cast<double>(stored_bytes_))
                                    : "is too large when unpacked",
                                show_bytes(static_cast<double>(limit_bytes))),
                    "Check that it is the right file, or record a shorter run.");
    }
    return part;
}

}  // namespace tickproof
