const PRIVATE_NAME =
  /^(\.env(rc|\..*)?|\.(npmrc|pypirc|netrc|pgpass)|id_\w+|.*\.(env|pem|key|tfvars)|(.*[._-])?(secret|credential)s?([._-].*)?)$/i;

/** Whether a file's name, without its folder, suggests that it holds secrets. */
export function isPrivateName(name: string): boolean {
  return PRIVATE_NAME.test(name);
}
