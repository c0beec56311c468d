/** What a transport tells its client. */
export interface TransportEvents {
  /** One JSON-RPC message arrived. */
  message(text: string): void;
  /** The other end is gone. Nothing follows. */
  closed(reason: string): void;
}

/** An open, ordered channel of JSON-RPC messages. */
export interface Transport {
  send(text: string): void;
  /** Ends the channel, and resolves when it has ended. */
  close(): Promise<void>;
}

/** Opens a transport: once at the start, and again for each reconnection. */
export type Dial = (events: TransportEvents) => Promise<Transport>;
