import type { Contract } from './format.js';
import type { ContractModel } from './model.js';
import { invalidContract, type Locate } from './problems.js';
import { resolveContract } from './resolve.js';
import { shapeProblems } from './schema.js';

const models = new WeakMap<Contract, ContractModel>();

/** Checks a value and returns a frozen copy of it, so that its model cannot go stale. */
export function checkedContract(value: unknown, locate?: Locate): Contract {
  const misshapen = shapeProblems(value);
  if (misshapen.length > 0) throw invalidContract(misshapen, locate);

  const contract: Contract = JSON.parse(JSON.stringify(value), (_, part) => Object.freeze(part));
  const { model, problems } = resolveContract(contract);
  if (problems.length > 0) throw invalidContract(problems, locate);
  models.set(contract, model);
  return contract;
}

/** Checks that a contract is well formed and consistent, and keeps its type for `launch`. */
export function defineContract<const C extends Contract>(contract: C): C {
  return checkedContract(contract) as C;
}

/** Also takes a plain object that never went through `defineContract`. */
export function modelOf(contract: Contract): ContractModel {
  return models.get(contract) ?? modelOf(checkedContract(contract));
}
