// What the operating system says about AMD's devices, with no vendor library involved.
// Opening a node of a hung device can block, so this runs in a child process.
import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
} from 'node:fs';
import { basename, join } from 'node:path';

export interface PciDevice {
  readonly address: string;
  /** Such as `1002:74a1`. */
  readonly id: string;
  /** The kernel driver that has bound it. */
  readonly driver?: string;
  readonly firmware?: string;
}

export interface DeviceNode {
  readonly path: string;
  /** The error of opening it, such as `ENOENT` or `EACCES`. */
  readonly error?: string;
  readonly group?: number;
}

/** A GPU, or one partition of it, as the compute driver lists it. */
export interface ComputeNode {
  /** The true chip, whatever the overrides. */
  readonly target: string;
  readonly renderNode: string;
  readonly firmware: string;
}

export interface SystemFacts {
  readonly amd: {
    readonly cards: readonly PciDevice[];
    /** Absent if the module is not loaded. */
    readonly driverVersion?: string;
    readonly computeNodes: readonly ComputeNode[];
    readonly kfd: DeviceNode;
    readonly renderNodes: readonly DeviceNode[];
  };
  readonly npuNodes: readonly DeviceNode[];
  /** This process's limit in bytes; absent if there is none. */
  readonly lockedMemory?: number;
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Reads absolute paths as if `root` were the root. What cannot be read is undefined or empty. */
class Files {
  constructor(private readonly root: string) {}

  text(path: string): string | undefined {
    return attempt(() => readFileSync(join(this.root, path), 'utf8').trim());
  }

  list(path: string): string[] {
    return attempt(() => readdirSync(join(this.root, path)).sort()) ?? [];
  }

  linkName(path: string): string | undefined {
    return attempt(() => basename(readlinkSync(join(this.root, path))));
  }

  moduleVersion(name: string): string | undefined {
    if (!existsSync(join(this.root, '/sys/module', name))) return undefined;
    return this.text(`/sys/module/${name}/version`) ?? "the kernel's own";
  }

  node(path: string): DeviceNode {
    const group = attempt(() => statSync(join(this.root, path)).gid);
    try {
      closeSync(openSync(join(this.root, path), 'r+'));
      return { path, group };
    } catch (error) {
      return { path, group, error: (error as NodeJS.ErrnoException).code };
    }
  }
}

const pciFolder = '/sys/bus/pci/devices';
const topologyFolder = '/sys/class/kfd/kfd/topology/nodes';

function amdCards(files: Files): PciDevice[] {
  return files.list(pciFolder).flatMap((address) => {
    const field = (name: string) => files.text(join(pciFolder, address, name));
    const id = `${field('vendor')}:${field('device')}`.replaceAll('0x', '');
    if (!isAmdGpu(id, field('class') ?? '')) return [];
    const driver = files.linkName(join(pciFolder, address, 'driver'));
    return { address, id, driver, firmware: field('vbios_version') };
  });
}

/** The driver writes gfx90a as 90010: two decimal digits for each hexadecimal one. */
function targetOf(version: number): string {
  const digit = (value: number) => (Math.floor(value) % 100).toString(16);
  return `gfx${Math.floor(version / 10_000)}${digit(version / 100)}${digit(version)}`;
}

function computeNodes(files: Files): ComputeNode[] {
  return files.list(topologyFolder).flatMap((name) => {
    const lines = files.text(join(topologyFolder, name, 'properties'))?.split('\n') ?? [];
    const properties = Object.fromEntries(lines.map((line) => line.split(' ')));
    const version = Number(properties.gfx_target_version);
    // CPUs are listed too.
    if (!version) return [];
    return {
      target: targetOf(version),
      renderNode: `/dev/dri/renderD${properties.drm_render_minor}`,
      firmware: `compute ${properties.fw_version}, DMA ${properties.sdma_fw_version}`,
    };
  });
}

/** Display controllers, and the accelerator class that the Instinct cards have. */
const isAmdGpu = (id: string, kind: string) => id.startsWith('1002:') && /^0x(03|12)/.test(kind);

export function readSystem(root: string): SystemFacts {
  const files = new Files(root);
  const gpus = computeNodes(files);
  // A container may not read the topology of the GPUs that it was not given.
  const renderNodes =
    gpus.length > 0
      ? gpus.map(({ renderNode }) => renderNode)
      : files.list('/dev/dri').flatMap((name) => (/^renderD/.test(name) ? `/dev/dri/${name}` : []));
  const locked = /^Max locked memory +(\d+)/m.exec(files.text('/proc/self/limits') ?? '')?.[1];
  return {
    amd: {
      cards: amdCards(files),
      driverVersion: files.moduleVersion('amdgpu'),
      computeNodes: gpus,
      kfd: files.node('/dev/kfd'),
      renderNodes: renderNodes.map((path) => files.node(path)),
    },
    npuNodes: files.list('/dev/accel').map((name) => files.node(`/dev/accel/${name}`)),
    lockedMemory: locked === undefined ? undefined : Number(locked),
  };
}
