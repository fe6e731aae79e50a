// Races among atomics, flags and locks.
import { clearFlags, map, reducing, stage, staging } from './shapes.js';

export const atomics = [
  {
    mistake: 'no barrier between atomics and a read',
    code: `${map('histogram')} {
      __shared__ unsigned bins[4];
      if (T < 4) bins[T] = 0;
      __syncthreads();
      atomicAdd(&bins[T % 4], 1);
      if (!Wrong) __syncthreads();
      y[INDEX] = T >= 252 ? bins[T % 4] : 0;
    }`,
  },
  {
    mistake: 'no barrier between clearing and atomics',
    code: `${map('clearing')} {
      __shared__ unsigned bins[4];
      if (T < 4) bins[T] = 0;
      if (!Wrong) __syncthreads();
      atomicAdd(&bins[T % 4], 1);
      __syncthreads();
      y[INDEX] = bins[T % 4];
    }`,
  },
  {
    mistake: 'a ticket from an atomic in place of a barrier',
    code: `${map('ticket')} {
      __shared__ float s[256];
      __shared__ unsigned count;
      if (T == 0) count = 0;
      __syncthreads();
      s[T] = x[INDEX];
      const unsigned ticket = atomicAdd(&count, 1);
      if (!Wrong) __syncthreads();
      y[INDEX] = ticket + s[T % 64];
    }`,
  },
  {
    mistake: 'no barrier between a loop of compare-and-swap and a read',
    code: `${map('floatMaximum')} {
      __shared__ float top;
      if (T == 0) top = -1;
      __syncthreads();
      atomicMax(&top, x[INDEX]);
      if (!Wrong) __syncthreads();
      y[INDEX] = top;
    }`,
  },
  ...[1, 256].map((count) => ({
    mistake: `a sum that one block clears while others add to it, in ${count} of their threads`,
    code: `${map(`cleared${count}`)} {
      if (Wrong && INDEX == 0) y[0] = 0;
      __syncthreads();
      if (T < ${count}) atomicAdd(y, x[INDEX]);
    }`,
    contract: reducing(),
    arg: 'y',
  })),
  {
    mistake: 'a plain update in place of compare-and-swap',
    code: `largest(const int* x, int* y, unsigned n) {
      if (T % 64 != 0) return;
      for (int old = y[0], seen; old < x[INDEX]; old = seen) {
        if (Wrong) y[0] = seen = x[INDEX];
        else if ((seen = atomicCAS(y, old, x[INDEX])) == old) break;
      }
    }`,
    contract: reducing('i32'),
    options: { inputs: { y: [-2000] } },
    arg: 'y',
  },
  {
    mistake: 'no fence before the count that picks the last block',
    code: `${stage('lastBlock')} {
      __shared__ bool isLast;
      if (T == 0) {
        y[1 + blockIdx.x] = x[INDEX];
        if (!Wrong) __threadfence();
        isLast = atomicAdd(flags, 1) == n - 1;
      }
      __syncthreads();
      if (!isLast || T != 255) return;
      __threadfence();
      for (unsigned block = 0; block < n; ++block) y[0] += y[1 + block];
      flags[0] = 0;
    }`,
    contract: staging,
    options: clearFlags,
    arg: 'y',
  },
  {
    mistake: 'a flag for the next block that is set before the data',
    code: `${stage('chain')} {
      if (T == 0 && blockIdx.x > 0) while (ACQUIRE(flags + blockIdx.x - 1, AGENT) == 0) {}
      __syncthreads();
      if (Wrong && T == 0) RELEASE(flags + blockIdx.x, AGENT);
      y[INDEX] = x[INDEX] + (blockIdx.x > 0 ? y[255 - T] : 0);
      __syncthreads();
      if (!Wrong && T == 0) RELEASE(flags + blockIdx.x, AGENT);
    }`,
    contract: staging,
    options: clearFlags,
    arg: 'y',
  },
  {
    mistake: 'a volatile flag with no fence',
    code: `${stage('handOver')} {
      volatile unsigned* ready = flags;
      if (T != 0) return;
      if (blockIdx.x > 0) while (ready[blockIdx.x - 1] == 0) {}
      __threadfence();
      y[blockIdx.x + 1] = y[blockIdx.x] + x[INDEX];
      if (!Wrong) __threadfence();
      ready[blockIdx.x] = 1;
    }`,
    // There the compiler waits for earlier stores before a volatile one.
    missedOn: ['gfx1201'],
    contract: staging,
    options: clearFlags,
    arg: 'y',
  },
  ...[0, 255].map((producer) => ({
    mistake: `a flag in shared memory that thread ${producer} sets before the data`,
    code: `${map(`signalFrom${producer}`)} {
      __shared__ unsigned ready;
      __shared__ float value;
      if (T == 0) ready = value = 0;
      __syncthreads();
      if (T == ${producer}) {
        if (Wrong) RELEASE(&ready, WORKGROUP);
        asm volatile("" ::: "memory");
        value = x[INDEX];
        if (!Wrong) RELEASE(&ready, WORKGROUP);
      }
      float result = 0;
      if (T == 128) {
        while (ACQUIRE(&ready, WORKGROUP) == 0) __builtin_amdgcn_s_sleep(1);
        result = value;
      }
      y[INDEX] = result;
    }`,
  })),
  {
    mistake: 'a lock that is given back too soon',
    code: `${stage('locked')} {
      if (T % 128 != 0) return;
      while (atomicCAS(flags, 0, 1) != 0) {}
      __threadfence();
      if (Wrong) atomicExch(flags, 0);
      y[0] += x[INDEX];
      __threadfence();
      if (!Wrong) atomicExch(flags, 0);
    }`,
    contract: staging,
    options: clearFlags,
    arg: 'y',
  },
  {
    mistake: 'volatile accesses in place of atomic ones',
    code: `${stage('exchanged')} {
      float* own = y + INDEX;
      float* other = y + (INDEX + 256) % (n * 256);
      if (Wrong) {
        *(volatile float*)own = x[INDEX];
        if (INDEX == 0) flags[0] = *(volatile unsigned*)other;
      } else {
        RELAXED_STORE(own, x[INDEX]);
        if (INDEX == 0) flags[0] = __float_as_uint(RELAXED_LOAD(other, AGENT));
      }
    }`,
    // Their code is that of atomic accesses there.
    missedOn: ['gfx90a', 'gfx1030'],
    contract: staging,
    arg: 'y',
  },
  {
    mistake: 'volatile stores of different values',
    code: `${stage('claimed')} { if (T == 0) *(volatile float*)y = Wrong ? blockIdx.x : n; }`,
    contract: staging,
    arg: 'y',
  },
  {
    mistake: 'an atomic load of what a plain store changes',
    code: `${stage('mixed')} {
      if (INDEX == 0) y[0] = RELAXED_LOAD(y + 1, AGENT);
      if (INDEX != 256) return;
      if (Wrong) y[1] = x[0]; else RELAXED_STORE(y + 1, x[0]);
    }`,
    contract: staging,
    arg: 'y',
  },
  ...Object.entries({
    hip: ['RELAXED_LOAD(place, WORKGROUP)', 'RELAXED_STORE(place, value)'],
    gnu: [
      '__atomic_load_n(place, __ATOMIC_RELAXED)',
      '__atomic_store_n(place, value, __ATOMIC_RELAXED)',
    ],
    scoped: [
      '__scoped_atomic_load_n(place, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM)',
      '__scoped_atomic_store_n(place, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM)',
    ],
  }).flatMap(([family, [load, store]]) => [
    {
      mistake: `a plain read of shared memory during atomics, for a ${family} atomic load`,
      code: `${map(`${family}Peek`)} {
        __shared__ unsigned count;
        unsigned* place = &count;
        if (T == 0) count = 0;
        __syncthreads();
        atomicAdd(place, 1);
        y[INDEX] = (Wrong ? count : ${load}) > 0;
      }`,
    },
    {
      mistake: `plain stores of different values to shared memory, for ${family} atomic ones`,
      code: `${map(`${family}Claim`)} {
        __shared__ unsigned owner;
        unsigned *place = &owner, value = T;
        if (Wrong) owner = value; else ${store};
        __syncthreads();
        y[INDEX] = owner < 256;
      }`,
    },
    {
      mistake: `plain stores of different values to global memory, for ${family} atomic ones`,
      code: `${stage(`${family}Elect`)} {
        unsigned *place = flags + T % 8, value = INDEX;
        if (Wrong) *place = value; else ${store};
      }`,
      contract: staging,
      arg: 'flags',
    },
  ]),
  {
    mistake: 'plain stores of different values right after an atomic one',
    code: `${stage('neighbour')} {
      unsigned *place = flags + T % 4, value = Wrong ? blockIdx.x : 1;
      RELAXED_STORE(place, value);
      place[4] = value;
    }`,
    contract: staging,
    arg: 'flags',
  },
  {
    mistake: 'atomic loads whose results go to one place',
    code: `${stage('funnel')} {
      __shared__ float seen[256];
      __atomic_load(x + INDEX, seen + (Wrong ? 0 : T), __ATOMIC_RELAXED);
      __syncthreads();
      y[INDEX] = seen[0];
    }`,
    contract: staging,
  },
  {
    mistake: 'an index that is published before what it points to',
    code: `${map('published')} {
      __shared__ unsigned latest;
      __shared__ float values[2];
      if (T == 0) values[0] = values[1] = latest = 0;
      __syncthreads();
      if (T == 0) {
        if (Wrong) RELEASE(&latest, WORKGROUP);
        values[1] = x[INDEX];
        if (!Wrong) RELEASE(&latest, WORKGROUP);
      }
      y[INDEX] = T == 255 ? values[ACQUIRE(&latest, WORKGROUP)] : 0;
    }`,
  },
  {
    mistake: 'data in shared memory that is read whatever one look at its flag shows',
    code: `${map('glance')} {
      __shared__ unsigned ready;
      __shared__ float value;
      if (T == 0) ready = value = 0;
      __syncthreads();
      if (T == 0) {
        value = x[INDEX];
        RELEASE(&ready, WORKGROUP);
      }
      float result = 0;
      if (T == 255 && (Wrong || ACQUIRE(&ready, WORKGROUP) != 0)) result = value;
      y[INDEX] = result;
    }`,
  },
  {
    mistake: 'a plain store of what is then stored atomically',
    code: `${map('preset')} {
      __shared__ unsigned owner;
      if (T == 255) owner = 1000;
      if (!Wrong) __syncthreads();
      asm volatile("" ::: "memory");
      if (T < 64) RELAXED_STORE(&owner, T);
      __syncthreads();
      y[INDEX] = owner < 256;
    }`,
  },
  {
    mistake: 'no barrier before the test that spares an atomic',
    code: `${map('guarded')} {
      __shared__ int top[2];
      if (T < 2) top[T] = 0;
      __syncthreads();
      if (T == 255) top[1] = 1000;
      if (!Wrong) __syncthreads();
      if ((int)T > RELAXED_LOAD(&top[T % 2], WORKGROUP)) atomicMax(&top[T % 2], T);
      __syncthreads();
      y[INDEX] = top[T % 2];
    }`,
  },
  {
    mistake: 'a racing read just before a compare-and-swap',
    code: `${map('beforeSwap')} {
      __shared__ unsigned s[256], first;
      if (T == 0) first = 0;
      __syncthreads();
      s[T] = T + 1;
      if (!Wrong) __syncthreads();
      y[INDEX] = atomicCAS(&first, 0, s[T % 64]);
    }`,
  },
];
