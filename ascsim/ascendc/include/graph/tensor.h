// The shape that the library's host calls take.
#pragma once

#include "graph/types.h"

namespace ge {

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }

    graphStatus SetDim(size_t axis, int64_t size) {
        if (axis >= dims_.size()) return GRAPH_FAILED;
        dims_[axis] = size;
        return GRAPH_SUCCESS;
    }

    // As in the original, it is 0 for a scalar.
    int64_t GetShapeSize() const {
        int64_t size = !dims_.empty();
        for (const int64_t dim : dims_) size *= dim;
        return size;
    }

private:
    std::vector<int64_t> dims_;
};

}  // namespace ge
