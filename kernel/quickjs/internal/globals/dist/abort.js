(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var abort_exports={};__export(abort_exports,{AbortController:()=>AbortController,AbortSignal:()=>AbortSignal});module.exports=__toCommonJS(abort_exports);var internal=Symbol();
var abort;var AbortSignal=class _AbortSignal{#aborted=false;#reason;#listeners=new Set;#onabort=null;#callOnabort=event=>this.#notify(this.#onabort,event);static{
abort=(signal,reason=new DOMException("This operation was aborted","AbortError"))=>{if(signal.#aborted)return;signal.#aborted=true;signal.#reason=reason;const event={
type:"abort",target:signal,currentTarget:signal};for(const listener of[...signal.#listeners]){if(signal.#listeners.delete(listener))signal.#notify(listener,event)}}}constructor(key){
if(key!==internal)throw new TypeError("Illegal constructor: use new AbortController().signal")}static abort(reason){const signal=new _AbortSignal(internal);abort(
signal,reason);return signal}static timeout(ms){const signal=new _AbortSignal(internal);setTimeout(()=>abort(signal,new DOMException("The operation was aborted \
due to timeout","TimeoutError")),ms);return signal}static any(sources){const signal=new _AbortSignal(internal);for(const source of sources){if(source.aborted)abort(
signal,source.reason);else source.addEventListener("abort",()=>abort(signal,source.reason))}return signal}get aborted(){return this.#aborted}get reason(){return this.#reason}get onabort(){
return this.#onabort}set onabort(listener){this.#onabort=listener;this.#listeners.add(this.#callOnabort)}throwIfAborted(){if(this.#aborted)throw this.#reason}addEventListener(type,listener,options){
if(type!=="abort"||options?.signal?.aborted)return;this.#listeners.add(listener);options?.signal?.addEventListener("abort",()=>this.#listeners.delete(listener))}removeEventListener(type,listener){
if(type==="abort")this.#listeners.delete(listener)}[Symbol.for("nodejs.util.inspect.custom")](){return`AbortSignal { aborted: ${this.#aborted} }`}#notify(listener,event){
try{if(typeof listener==="function")listener.call(this,event);else listener?.handleEvent(event)}catch(error){void Promise.reject(error)}}};var AbortController=class{signal=new AbortSignal(
internal);abort(reason){abort(this.signal,reason)}};
return { ...module.exports };
})
