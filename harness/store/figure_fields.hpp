#pragma once

#include "model/figure.hpp"
#include "store/json.hpp"

namespace tickproof::json {

// Figures are only written: the report package reads them.
void fields(FieldWriter& v, const Figure& figure);

}  // namespace tickproof::json
