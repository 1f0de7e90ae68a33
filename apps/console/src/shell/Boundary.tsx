import { Component, type ReactNode } from "react";
import { Failure } from "../ui/states.tsx";

/** Keeps the menu when a page fails, as one does whose code an upgrade of the server has replaced. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
