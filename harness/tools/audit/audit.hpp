#pragma once

#include <span>

#include "model/finding.hpp"
#include "model/imported.hpp"

namespace tickproof {

// One verdict on other tools' files. Series of one name, unit and kind of file are one work's processes.
Judgement audit(std::span<const ImportedFile> files);

}  // namespace tickproof
