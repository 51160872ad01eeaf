#pragma once

inline void Drain() { AscendC::PipeBarrier<PIPE_ALL>(); }
