import type { KernelpactError } from '../errors.js';

export const exitCodes = { fine: 0, checkFailed: 1, usage: 2, device: 3 } as const;

export function exitCodeOf(error: KernelpactError): number {
  switch (error.code) {
    case 'invalid-argument':
    case 'invalid-contract':
    case 'invalid-artifact':
    case 'unreadable-file':
    case 'limit-exceeded':
      return exitCodes.usage;
    case 'no-compiler':
    case 'no-device':
    case 'no-runtime':
    case 'driver':
    case 'device-lost':
    case 'unsupported':
      return exitCodes.device;
    default:
      return exitCodes.checkFailed;
  }
}
